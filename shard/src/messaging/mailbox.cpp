#include "messaging/mailbox.hpp"

#include "runtime/shard.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/shard/detail/messaging/call.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

constexpr unsigned pollsPerSweep = 1024;
constexpr std::size_t ringsNotWorthSweeping = 2;

} // namespace

Mailbox::Mailbox(unsigned shard, std::span<Doorbell> doorbells, unsigned ringCapacity, Quiescence& quiescence,
                 Heartbeat& heartbeat)
    : doorbell_{doorbells[shard]}, doorbells_{doorbells}, quiescence_{quiescence}, heartbeat_{heartbeat},
      outbox_{shard, doorbells, ringCapacity} {
    watched_.reserve(doorbells.size());
    marked_.reserve(doorbells.size());
}

Poll Mailbox::poll() {
    flush();
    if (doorbell_.hasRung()) answerDoorbell();
    const bool sent = outbox_.congested() && outbox_.relieveCongestion();
    const bool received = receive();
    if (watched_.size() > ringsNotWorthSweeping && ++pollsSinceSweep_ >= pollsPerSweep) unwatchSilentRings();
    return sent || received ? Poll::Worked : Poll::Idle;
}

bool Mailbox::prepareToSleep() {
    for (Watched& each : watched_) each.spoke = false;
    unwatchSilentRings();
    doorbell_.waker.announceSleep();
    const bool stopHasMoved =
        std::exchange(awaitsOthers_, false) && (quiet_ ? quiescence_.reached() : outbox_.allTaken());
    if (watched_.empty() && !doorbell_.hasRung() && !outbox_.canRelieveCongestion() && !stopHasMoved) {
        heartbeat_.noteSleep();
        return true;
    }
    doorbell_.waker.announceAwake();
    return false;
}

void Mailbox::woke() {
    doorbell_.waker.announceAwake();
    heartbeat_.noteWake();
}

void Mailbox::recordBacklog() noexcept {
    if (doorbell_.hasRung()) answerDoorbell();
    marked_.clear();
    for (const Watched& each : watched_) {
        const Ring& ring = *each.ring;
        marked_.push_back({&ring, ring.head(), ring.end() - ring.head()});
    }
}

bool Mailbox::backlogRemains() noexcept {
    std::erase_if(marked_, [](const Backlog& backlog) { return !backlog.remains(); });
    return !marked_.empty();
}

void Mailbox::flush() noexcept {
    if (!outbox_.needsFlush() && !roomIsNews_) return;
    fullFence();
    outbox_.flush();
    if (!std::exchange(roomIsNews_, false)) return;
    for (Watched& each : watched_) {
        if (std::exchange(each.roomIsNews, false)) tellOfRoom(*each.ring);
    }
}

void Mailbox::tellOfRoom(Ring& ring) noexcept {
    if (ring.senderWaits.load(std::memory_order_relaxed)) doorbells_[ring.from].waker.wake();
}

void Mailbox::answerDoorbell() noexcept {
    for (Ring* ring = doorbell_.takeAll(); ring != nullptr; ring = ring->nextRung) watched_.push_back({ring});
}

void Mailbox::unwatchSilentRings() noexcept {
    flush();
    pollsSinceSweep_ = 0;
    if (watched_.empty()) return;
    for (const Watched& each : watched_) {
        if (!each.spoke) each.ring->watched.store(false, std::memory_order_release);
    }
    fullFence();
    // A message that raced with that keeps its ring here, unless its sender has noticed first and is ringing.
    std::erase_if(watched_, [](const Watched& each) {
        return !each.spoke &&
               (!each.ring->hasMessage() || each.ring->watched.exchange(true, std::memory_order_relaxed));
    });
    for (Watched& each : watched_) each.spoke = false;
}

bool Mailbox::receive() noexcept {
    if (std::ranges::none_of(watched_, [](const Watched& each) { return each.ring->hasMessage(); })) return false;
    if (quiet_) (void)becomeActive(); // cannot be too late: the sender is active until we take its message

    WorkSlice slice;
    for (std::size_t left = watched_.size(); left != 0; --left) {
        // The slice may run out, so the rings take turns at being first.
        if (firstToServe_ >= watched_.size()) firstToServe_ = 0;
        Watched& each = watched_[firstToServe_];
        Ring& ring = *each.ring;
        if (ring.hasMessage()) {
            if (!slice.takeOne()) break;
            outbox_.expectToSend(ring.from); // a reply, or the next call
            do {
                // A call stays in its ring until there is one for the reply, which then cannot fail.
                if (ring.nextRole() != StopRole::Ordinary && !outbox_.tryOpen(ring.from)) [[unlikely]]
                    break;
                Message message;
                ring.pop(message);
                received_.add();
                if (message.call != nullptr) {
                    startCall(message, ring, slice);
                } else {
                    message.handler(message);
                }
            } while (ring.hasMessage() && slice.takeOne());

            each.spoke = each.roomIsNews = roomIsNews_ = true;
            tellOfRoom(ring); // now, since our fibers may run for long; the next flush makes sure
        }
        ++firstToServe_;
    }
    return true;
}

void Mailbox::startCall(const Message& request, Ring& ring, WorkSlice& slice) noexcept {
    try {
        // The fiber runs at once, and copies the request before it can wait.
        const auto serve = [this, &request, &ring, &slice] { serveCalls(request, ring, slice); };
        starting_ = request.call;
        // Not queued, so that the call starts before the next message does.
        const FiberHandle handle = startFiber(
            serve,
            {.label = &labelOf<WorkKind::Fiber, Mailbox>, .stopRole = request.role, .start = FiberStart::AtOnce});
        if (starting_ != nullptr) std::exchange(starting_, nullptr)->server = handle;
        return;
    } catch (...) {
        starting_ = nullptr;
        request.call->refusal = std::current_exception();
    }
    const Message reply = Message::of([call = request.call]() noexcept { call->replied(); });
    outbox_.sendAtOnce(ring.from, reply, request.call->requestOrReply);
}

/// Most calls never wait, and one fiber then serves a whole run of them. Once a call has waited, the poll that started
/// it is over and `slice` has gone.
void Mailbox::serveCalls(Message message, Ring& ring, WorkSlice& slice) noexcept {
    const FiberControl& self = currentFiberRecord();
    for (;;) {
        PendingCall* call = message.call;

        message.handler(message);
        if (self.extras != nullptr) [[unlikely]]
            destroyFiberLocals();
        outbox_.sendAtOnce(ring.from, message, call->requestOrReply);
        if (starting_ != call) return;
        starting_ = nullptr;
        if (!self.isReusable() || !ring.hasMessage() || ring.nextRole() != self.stopRole || !slice.takeOne()) return;
        ring.pop(message);
        received_.add();

        starting_ = message.call;
    }
}

bool Mailbox::becomeActive() noexcept {
    quiet_ = !quiescence_.becomeActive();
    return !quiet_;
}

bool Mailbox::everyShardIsQuiet() noexcept {
    flush();
    awaitsOthers_ = true;
    if (!quiet_) {
        if (!outbox_.allTaken()) return false;
        quiet_ = true;
        quiescence_.becomeQuiet();
    }
    return quiescence_.reached();
}

} // namespace pinwheel::detail
