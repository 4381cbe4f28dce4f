#pragma once

#include "messaging/doorbell.hpp"
#include "messaging/outbox.hpp"
#include "messaging/quiescence.hpp"
#include "observe/heartbeat.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <span>
#include <vector>

namespace pinwheel::detail {

/// One shard's end of all its rings, as an idler of its reactor. Its shard's thread only.
///
/// No wake-up is lost, because every change that a peer may sleep through follows one pattern: store, fence, then read
/// the peer's flag; while the peer sets its flag, fences, then reads what was stored.
///
///     stored by the peer     flag set before a sleep
///     a message              Ring::watched, lowered
///     room in a ring         Ring::senderWaits
///     a doorbell, the end    the Waker's own
class Mailbox final : public QueueIdler, NonCopyable {
public:
    Mailbox(unsigned shard, std::span<Doorbell> doorbells, unsigned ringCapacity, Quiescence& quiescence,
            Heartbeat& heartbeat);

    /// Null once the whole runtime has gone quiet, when nobody would take a message.
    [[nodiscard]] Outbox* outbox() noexcept { return !quiet_ || becomeActive() ? &outbox_ : nullptr; }

    /// For a stopping reactor with nothing left to run: whether all the others are done too.
    [[nodiscard]] bool everyShardIsQuiet() noexcept;

    [[nodiscard]] int fd() const override { return doorbell_.waker.fd(); }
    Poll poll() override;
    bool prepareToSleep() override;
    void woke() override;
    void recordBacklog() noexcept override;
    [[nodiscard]] bool backlogRemains() noexcept override;

private:
    struct Watched {
        Ring* ring;
        bool spoke = true;       ///< Since the last sweep.
        bool roomIsNews = false; ///< Since the last flush.
    };

    /// The messages that a ring had at a mark.
    struct Backlog {
        const Ring* ring;
        std::uint32_t start;
        std::uint32_t size;

        [[nodiscard]] bool remains() const noexcept { return ring->head() - start < size; }
    };

    [[nodiscard]] bool becomeActive() noexcept;
    void flush() noexcept;
    void tellOfRoom(Ring& ring) noexcept;
    void answerDoorbell() noexcept;
    void unwatchSilentRings() noexcept;
    [[nodiscard]] bool receive() noexcept;
    void startCall(const Message& request, Ring& ring, WorkSlice& slice) noexcept;
    void serveCalls(Message message, Ring& ring, WorkSlice& slice) noexcept;

    std::vector<Watched> watched_;
    std::vector<Backlog> marked_;
    std::size_t firstToServe_ = 0;
    unsigned pollsSinceSweep_ = 0;
    bool roomIsNews_ = false;
    bool quiet_ = false;
    bool awaitsOthers_ = false; ///< The reactor would exit on this turn, but for the other shards.
    /// The call whose fiber was started by the poll under way, until it replies or first waits.
    PendingCall* starting_ = nullptr;
    Doorbell& doorbell_;
    std::span<Doorbell> doorbells_;
    Quiescence& quiescence_;
    Heartbeat& heartbeat_;
    RelaxedCounter& received_ = shardCounter<&ShardUtilization::messagesIn>();
    Outbox outbox_;
};

} // namespace pinwheel::detail
