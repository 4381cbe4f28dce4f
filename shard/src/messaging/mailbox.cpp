#include "messaging/mailbox.hpp"

#include "runtime/shard.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

Mailbox::Mailbox(unsigned shard, Interconnect& interconnect, Heartbeat& heartbeat)
    : inbound_{shard, interconnect.doorbells}, stopDetector_{interconnect.quiescence},
      outbox_{shard, interconnect.doorbells, interconnect.ringCapacity}, waker_{interconnect.doorbells[shard].waker},
      heartbeat_{heartbeat} {}

Poll Mailbox::poll() {
    if (needsFlush()) {
        beginIdlerActivity(activity_);
        flush();
    }
    inbound_.adoptPendingRings();
    bool sent = false;
    if (outbox_.congested()) sent = outbox_.relieveCongestion();
    const bool received = receive();
    const bool sweepIsDue = inbound_.countPollTowardsSweep();
    if (sweepIsDue) sweep();
    return sent || received ? Poll::Worked : Poll::Idle;
}

bool Mailbox::prepareToSleep() {
    inbound_.treatAllAsIdle();
    sweep();
    waker_.announceSleep();
    const bool stopCanAdvance = stopDetector_.stopCanAdvance(outbox_);
    if (inbound_.hasRingsToPoll() || outbox_.canRelieveCongestion() || stopCanAdvance) {
        waker_.announceAwake();
        return false;
    }
    heartbeat_.noteSleep();
    return true;
}

void Mailbox::woke() {
    waker_.announceAwake();
    heartbeat_.noteWake();
}

bool Mailbox::everyShardIsQuiet() noexcept {
    flush();
    return stopDetector_.everyShardIsQuiet(outbox_);
}

void Mailbox::flush() noexcept {
    if (!needsFlush()) return;
    fullFence();
    outbox_.flush();
    inbound_.flush();
}

void Mailbox::sweep() noexcept {
    flush();
    inbound_.dropIdleRings();
}

bool Mailbox::receive() noexcept {
    if (!inbound_.hasNewMessage()) return false;
    beginIdlerActivity(activity_);
    (void)stopDetector_.ensureActive(); // cannot fail, since a sender stays active until its message is taken
    inbound_.serveInTurn([this](Ring& ring, WorkSlice& slice) { receiveFrom(ring, slice); });
    return true;
}

void RingReader::runDeferred() noexcept { currentShard->mailbox.receiveDeferred(ring_); }

void Mailbox::receiveDeferred(Ring& ring) noexcept {
    (void)stopDetector_.ensureActive(); // as in `receive`
    WorkSlice slice;
    (void)slice.takeOne(); // the first always fits
    receiveFrom(ring, slice);
    inbound_.noteServed(ring);
    if (ring.hasMessage()) ring.reader().deferAgain();
}

[[gnu::always_inline]] inline void Mailbox::receiveFrom(Ring& ring, WorkSlice& slice) noexcept {
    outbox_.expectToSend(ring.from); // a reply, or the next call
    for (;;) {
        if (ring.nextKind() != MessageKind::Post) {
            // Sending a reply must not fail, so a call stays in its ring until the ring for the reply exists.
            const bool canReply = outbox_.tryOpen(ring.from);
            if (!canReply) [[unlikely]]
                return;
        }

        Message message;
        inbound_.take(ring, message);
        if (message.kind == MessageKind::Post) {
            setCurrentActivity(message.activity);
            message.handler(message);
        } else {
            callServer_.serve(message, ring, slice);
        }

        if (!ring.hasMessage()) return;
        const bool hasTime = slice.takeOne();
        if (!hasTime) return;
    }
}

} // namespace pinwheel::detail
