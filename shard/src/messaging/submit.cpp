#include <pinwheel/shard/submit.hpp>

#include "messaging/call_flows.hpp"
#include "runtime/shard.hpp"

namespace pinwheel::detail {
namespace {

/// Null once the runtime has gone quiet.
Outbox* outboxTo(unsigned shard, const char* what) {
    Shard& self = shardFor(what);
    if (shard >= self.count) refuseShardNumber(shard, self.count, what);
    return self.mailbox.activateOutbox();
}

/// Null if a stop refuses the post.
Outbox* outboxForPost(unsigned shard, const char* what) {
    requireReactor(what);
    if (!maySendOneWay()) return nullptr;
    return outboxTo(shard, what);
}

/// A reply may cross the cancellation, so a reply does not show that the other shard has finished with the call. The
/// other shard therefore answers the cancellation with a receipt.
void sendCancellation(Outbox& outbox, PendingCall& call) noexcept {
    ++call.answers->owed;
    const auto cancel = [&call, answers = call.answers, caller = thisShard()]() noexcept {
        beginStopIfPartnerHas();
        call.server.cancel();
        const Message receipt = Message::of([answers]() noexcept { answers->receiveOne(); });
        currentShard->mailbox.activateOutbox()->sendAtOnce(caller, receipt, call.cancellationOrReceipt);
    };
    outbox.sendAtOnce(call.shard, Message::of(cancel), call.cancellationOrReceipt);
}

/// The calls that one fiber has under way, as one Operation.
struct CallOperation {
    Outbox& outbox;
    std::span<PendingCall* const> calls;
    const char* what;
    Answers answers = {};

    [[nodiscard, gnu::always_inline]] Result<void> waitForEnd(Deadline deadline) {
        if (answers.owed == 0) return {};
        answers.waiter.rearm(); // the count may have touched zero while later calls waited for room
        return wait(answers.waiter, deadline, what);
    }

    [[nodiscard]] CancelRequest requestCancel() noexcept {
        for (PendingCall* call : calls) {
            if (call->answers != nullptr) sendCancellation(outbox, *call);
        }
        return CancelRequest::Pending;
    }
};

void prepareToSend(PendingCall& call) noexcept {
    call.request.activity = currentActivity();
    traceSending(flowOfRequest(&call));
}

/// Counts a call as under way, and takes that back unless it is then sent.
class SendAttempt : NonCopyable {
public:
    SendAttempt(PendingCall& call, Answers& answers) noexcept : call_{&call} {
        // A sender that waits for room may have its reply before it runs again, so the call is counted first.
        call.answers = &answers;
        ++answers.owed;
        if (usesManualClock() && call.shard != thisShard()) call.externalWork.emplace();
    }

    ~SendAttempt() {
        if (call_ == nullptr) return;
        call_->externalWork.reset();
        --call_->answers->owed;
        call_->answers = nullptr;
    }

    void succeeded() noexcept { call_ = nullptr; }

private:
    PendingCall* call_;
};

/// False if the deadline came first.
bool sendAll(Outbox& outbox, std::span<PendingCall* const> calls, Answers& answers, Deadline deadline,
             const char* what) {
    for (PendingCall* call : calls) {
        SendAttempt attempt{*call, answers};
        prepareToSend(*call);
        if (call->request.kind == MessageKind::CleanUpCall) [[unlikely]] {
            const bool isOpen = outbox.tryOpen(call->shard);
            if (!isOpen) throw std::bad_alloc{};
            outbox.sendAtOnce(call->shard, call->request, call->requestOrReply);
        } else {
            const Result<void> sent = outbox.send(call->shard, call->request, deadline, what);
            if (!sent) return false;
        }
        attempt.succeeded();
    }
    return true;
}

} // namespace

Result<bool> hasRoom(unsigned shard, const char* what) {
    Outbox* outbox = outboxForPost(shard, what);
    if (outbox == nullptr) return failure(Error::Stopped);
    return outbox->hasRoom(shard);
}

Result<void> send(unsigned shard, const Message& message, Deadline deadline, const char* what) {
    Outbox* outbox = outboxForPost(shard, what);
    if (outbox == nullptr) return failure(Error::Stopped);
    return outbox->send(shard, message, deadline, what);
}

bool sendAtOnce(unsigned shard, const Message& message) {
    Outbox* outbox = currentShard->mailbox.activateOutbox();
    if (outbox == nullptr) return false;
    outbox->sendAtOnce(shard, message);
    return true;
}

void exchangeCalls(std::span<PendingCall* const> calls, Deadline deadline, const char* what) {
    requireFiber(what);
    if (calls.empty()) return;
    Outbox* outbox = nullptr;
    for (const PendingCall* call : calls) outbox = outboxTo(call->shard, what);
    if (outbox == nullptr) throw std::system_error{Error::Stopped, what};
    throwIfCancelled();
    if (roleOfDelegate() == StopRole::CleanUp) [[unlikely]] {
        for (PendingCall* call : calls) call->markAsCleanUp();
    }

    CallOperation operation{*outbox, calls, what};
    bool allSent = false;
    try {
        allSent = sendAll(*outbox, calls, operation.answers, deadline, what);
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): cancellation is sticky, and a completed call beats it
    } catch (...) {
        cancelOperation(operation);
        throw;
    }
    if (allSent) {
        awaitOperation(operation, deadline);
    } else {
        cancelOperation(operation);
    }
    for (const PendingCall* call : calls) traceArrival(flowOfReply(call));
}

/// `exchangeCalls`, with a short cut for the usual call: one that goes straight into the ring.
void exchangeCall(PendingCall& call, Deadline deadline, const char* what) {
    requireFiber(what);
    const std::array calls{&call};
    Outbox* outbox = outboxTo(call.shard, what);
    const bool isUsual = outbox != nullptr && currentFiberRecord().cancelledScopes == 0 &&
                         roleOfDelegate() == StopRole::Delegated && !usesManualClock();
    bool sent = false;
    if (isUsual) [[likely]] {
        prepareToSend(call);
        sent = outbox->trySend(call.shard, call.request);
    }
    if (!sent) [[unlikely]] {
        exchangeCalls(calls, deadline, what);
        return;
    }

    // The reply cannot be read before this fiber waits, so the call can be counted after it is sent.
    CallOperation operation{*outbox, calls, what};
    operation.answers.owed = 1;
    call.answers = &operation.answers;
    awaitOperation(operation, deadline);
    traceArrival(flowOfReply(&call));
}

} // namespace pinwheel::detail
