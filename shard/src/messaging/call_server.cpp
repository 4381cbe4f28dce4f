#include "messaging/call_server.hpp"

#include "messaging/call_flows.hpp"

#include <pinwheel/shard/detail/messaging/call.hpp>

namespace pinwheel::detail {
namespace {

/// The caller waits for its call and passes cancellation on, so a stop leaves the serving fiber to the caller.
constexpr StopRole stopRoleFor(MessageKind kind) noexcept {
    return kind == MessageKind::CleanUpCall ? StopRole::CleanUp : StopRole::Delegated;
}

} // namespace

void CallServer::serve(const Message& request, Ring& ring, WorkSlice& slice) noexcept {
    Batch batch{request, ring, slice};
    try {
        // The fiber is not queued, so that the call starts before the next message does.
        const FiberHandle fiber =
            startFiber([this, &batch] { serveBatch(batch); }, {.label = &labelOf<WorkKind::Fiber, CallServer>,
                                                               .activity = request.activity,
                                                               .stopRole = stopRoleFor(request.kind),
                                                               .start = FiberStart::AtOnce});
        if (batch.unfinished != nullptr) {
            batch.unfinished->hasWaited = true;
            batch.unfinished->call->server = fiber;
        }
        return;
    } catch (...) {
        request.call->refusal = std::current_exception();
    }
    refuse(*request.call, ring.from);
}

void CallServer::refuse(PendingCall& call, unsigned caller) noexcept {
    const Message reply = Message::of([&call]() noexcept { call.replied(); });
    outbox_.sendAtOnce(caller, reply, call.requestOrReply);
}

void CallServer::serveBatch(Batch& batch) noexcept {
    const FiberControl& self = currentFiberRecord();
    Ring& ring = batch.ring;
    Message message = batch.firstRequest;
    const MessageKind kind = message.kind; // the fiber's stop role suits only this kind
    Progress progress{message.call};
    batch.unfinished = &progress;

    for (;;) {
        traceArrival(flowOfRequest(progress.call));
        message.handler(message); // runs the call, and turns the message into the reply
        if (self.extras != nullptr) [[unlikely]]
            destroyFiberLocals();
        traceSending(flowOfReply(progress.call));
        outbox_.sendAtOnce(ring.from, message, progress.call->requestOrReply);
        if (progress.hasWaited) return;

        if (!self.isReusable() || !ring.hasMessage() || ring.nextKind() != kind) break;
        const bool hasTime = batch.slice.takeOne();
        if (!hasTime) break;
        inbound_.take(ring, message);
        progress.call = message.call;
        setCurrentActivity(message.activity);
    }
    batch.unfinished = nullptr;
}

} // namespace pinwheel::detail
