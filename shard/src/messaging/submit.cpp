#include <pinwheel/shard/submit.hpp>

#include "runtime/shard.hpp"

namespace pinwheel::detail {
namespace {

/// Null once the runtime has gone quiet.
Outbox* outboxTo(unsigned shard, const char* what) {
    Shard& self = shardFor(what);
    if (shard >= self.count) refuseShardNumber(shard, self.count, what);
    return self.mailbox.outbox();
}

/// During a stop only fibers that are not cancelled may post, so that no chain of posts can outlast it.
Outbox* outboxForPost(unsigned shard, const char* what) {
    const Scheduler& scheduler = schedulerFor(what);
    if (scheduler.stopping() && (scheduler.current() == nullptr || isCancelled())) return nullptr;
    return outboxTo(shard, what);
}

/// The receipt shows that the other shard will not touch the call again, which a reply that crossed it would not.
void sendCancellation(Outbox& outbox, PendingCall& call) noexcept {
    ++call.answers->owed;
    const auto cancel = [&call, answers = call.answers, caller = thisShard()]() noexcept {
        call.server.cancel();
        const Message receipt = Message::of([answers]() noexcept { answers->receiveOne(); });
        currentShard->mailbox.outbox()->sendAtOnce(caller, receipt, call.cancellationOrReceipt);
    };
    outbox.sendAtOnce(call.shard, Message::of(cancel), call.cancellationOrReceipt);
}

[[gnu::cold]] void cancelAndWait(Outbox& outbox, std::span<PendingCall* const> calls, Answers& answers,
                                 const char* what) noexcept {
    for (PendingCall* call : calls) {
        if (call->answers != nullptr) sendCancellation(outbox, *call);
    }
    answers.waiter.rearm();
    if (answers.owed != 0) waitShielded(answers.waiter, what);
}

/// Counts a call as under way, and takes that back unless it is then sent.
class SendAttempt : NonCopyable {
public:
    SendAttempt(PendingCall& call, Answers& answers) noexcept : call_{&call} {
        // Counted first: a sender that waits for room may have its reply before it runs again.
        call.answers = &answers;
        ++answers.owed;
        if (thisScheduler->config().clock != nullptr && call.shard != thisShard()) call.elsewhere.emplace();
    }

    ~SendAttempt() {
        if (call_ == nullptr) return;
        call_->elsewhere.reset();
        --std::exchange(call_->answers, nullptr)->owed;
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
        if (call->request.role == StopRole::CleanUp) [[unlikely]] {
            if (!outbox.tryOpen(call->shard)) throw std::bad_alloc{};
            outbox.sendAtOnce(call->shard, call->request, call->requestOrReply);
        } else if (!outbox.send(call->shard, call->request, deadline, what)) {
            return false;
        }
        attempt.succeeded();
    }
    answers.waiter.rearm();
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
    Outbox* outbox = currentShard->mailbox.outbox();
    if (outbox != nullptr) outbox->sendAtOnce(shard, message);
    return outbox != nullptr;
}

void exchangeCalls(std::span<PendingCall* const> calls, Deadline deadline, const char* what) {
    requireFiber(what);
    if (calls.empty()) return;
    Outbox* outbox = nullptr;
    for (const PendingCall* call : calls) outbox = outboxTo(call->shard, what);
    if (outbox == nullptr) throw std::system_error{Error::Stopped, what};
    if (isCancelled()) throw Cancelled{};
    if (thisScheduler->stopping() && thisScheduler->current()->cleansUp()) [[unlikely]] {
        for (PendingCall* call : calls) call->markAsCleanUp();
    }

    Answers answers;
    try {
        if (sendAll(*outbox, calls, answers, deadline, what) &&
            (answers.owed == 0 || wait(answers.waiter, deadline, what)))
            return;
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): it is sticky, and a call that completes beats it
    } catch (...) {
        cancelAndWait(*outbox, calls, answers, what);
        throw;
    }
    cancelAndWait(*outbox, calls, answers, what);
}

/// The usual case of `exchangeCalls`, in a straight line.
void exchangeCall(PendingCall& call, Deadline deadline, const char* what) {
    Scheduler& scheduler = requireFiber(what);
    const std::array calls{&call};
    Outbox* outbox = outboxTo(call.shard, what);
    const bool isUsual = !scheduler.stopping() && scheduler.current()->cancelledScopes == 0 && deadline.isNever() &&
                         scheduler.config().clock == nullptr;
    if (!isUsual || !outbox->trySend(call.shard, call.request)) [[unlikely]]
        return exchangeCalls(calls, deadline, what);

    // The reply cannot be read before this fiber waits.
    Answers answers;
    answers.owed = 1;
    call.answers = &answers;
    try {
        (void)wait(answers.waiter, {}, what);
    } catch (const Cancelled&) {
        cancelAndWait(*outbox, calls, answers, what);
    }
}

} // namespace pinwheel::detail
