#pragma once

#include "messaging/call_server.hpp"
#include "messaging/inbound_rings.hpp"
#include "messaging/interconnect.hpp"
#include "messaging/outbox.hpp"
#include "messaging/stop_detector.hpp"
#include "observe/heartbeat.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

/// One shard's end of all its rings, as an idler of its reactor. The mailbox only puts the steps of its parts in order:
/// Outbox sends, InboundRings receives, CallServer runs calls, StopDetector ends a stop, and Heartbeat reports sleeps.
/// Its shard's thread only.
///
/// No wake-up is lost, because every change that a peer may sleep through follows one pattern. The writer stores,
/// fences, and then reads the sleeper's flag. The sleeper sets its flag, fences, and then reads what was stored.
///
///     what the writer stores           the sleeper's flag
///     a message                        Ring::isPolled, cleared
///     room in a ring                   Ring::senderWaits
///     a pending ring, a stop's end     the Waker's own
///
/// `tests/models/mailbox.pml` mirrors this protocol. Change the two together.
class Mailbox final : public QueueIdler, NonCopyable {
public:
    Mailbox(unsigned shard, Interconnect& interconnect, Heartbeat& heartbeat);

    /// A sender must count as active, so this makes a quiet shard active again, and then gives its outbox. Null once
    /// the whole runtime has gone quiet, when nobody would take a message.
    [[nodiscard]] Outbox* activateOutbox() noexcept {
        const bool isActive = stopDetector_.ensureActive();
        return isActive ? &outbox_ : nullptr;
    }

    /// For a stopping reactor with nothing left to run: whether all the others are done too.
    [[nodiscard]] bool everyShardIsQuiet() noexcept;

    [[nodiscard]] int fd() const override { return waker_.fd(); }
    Poll poll() override;
    bool prepareToSleep() override;
    void woke() override;
    void recordBacklog(GroupId group) noexcept override { inbound_.recordBacklog(group); }
    [[nodiscard]] bool backlogRemains(GroupId group) const noexcept override { return inbound_.backlogRemains(group); }
    [[nodiscard]] bool mayHaveWorkOutside(GroupId running) const noexcept override {
        return inbound_.mayHaveWorkOutside(running);
    }

    /// Serves a slice of a ring whose group has been given its turn.
    void receiveDeferred(Ring& ring) noexcept;

    /// Makes sure, with one fence, that peers hear of all the messages and the room since the last flush.
    void flush() noexcept;

private:
    [[nodiscard]] bool needsFlush() const noexcept { return outbox_.needsFlush() || inbound_.needsFlush(); }
    void sweep() noexcept;
    /// False if no ring had a new message.
    [[nodiscard]] bool receive() noexcept;
    void receiveFrom(Ring& ring, WorkSlice& slice) noexcept;

    InboundRings inbound_;
    StopDetector stopDetector_;
    Outbox outbox_;
    CallServer callServer_{inbound_, outbox_};
    Waker& waker_;
    Heartbeat& heartbeat_;
    const ActivityId activity_ = internActivity(ActivityKind::Library, "mailbox");
};

} // namespace pinwheel::detail
