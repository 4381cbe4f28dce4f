#pragma once

#include <pinwheel/core/detail/io/helper_ticket.hpp>
#include <pinwheel/core/detail/sched/fair_shares.hpp>
#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>

namespace pinwheel::detail {

/// The work that waits for a pool's threads, and which of it goes next. A plain value, with no lock and no clock.
///
/// Within a scheduling group, first come is first served. The groups divide the threads' time by their shares. But work
/// that has started cannot be interrupted, so shares alone would let slow work shut a group out for as long as it
/// takes. So each group leaves one thread to the others. "main" may have them all until another group comes, and if it
/// has, the newcomer gets a thread beyond the limit.
class HelperQueue {
public:
    using Work = std::move_only_function<void()>;

    struct Started {
        GroupId group;
        Work work;
    };

    explicit HelperQueue(std::size_t maxThreads) noexcept;

    HelperTicket push(GroupId group, Work work);
    /// False if the work has started.
    [[nodiscard]] bool withdraw(HelperTicket ticket) noexcept;
    /// Gives all the work that has not started, for the caller to destroy.
    [[nodiscard]] std::map<HelperTicket, Work> withdrawAll() noexcept;

    /// Whether any work may start now.
    [[nodiscard]] bool canStart() const noexcept { return nextGroup().has_value(); }
    /// Takes the work that goes next. There must be some.
    [[nodiscard]] Started start() noexcept;
    /// Work that `start` gave has ended.
    void finish(GroupId group, Duration took) noexcept;

    [[nodiscard]] std::size_t running() const noexcept { return running_; }
    /// How many threads the work that is running or queued could use.
    [[nodiscard]] std::size_t threadsWanted() const noexcept;

private:
    struct Counts {
        std::size_t queued = 0;
        std::size_t running = 0;
    };

    [[nodiscard]] std::size_t threadsForOneGroup() const noexcept;
    [[nodiscard]] std::size_t threadsForAll() const noexcept;
    [[nodiscard]] std::optional<GroupId> nextGroup() const noexcept;
    void insert(HelperTicket ticket, Work work);
    void countDequeued(GroupId group) noexcept;

    std::size_t maxThreads_;
    std::size_t running_ = 0;
    bool onlyMainHasCome_ = true;
    std::uint64_t lastNumber_ = 0;
    std::map<HelperTicket, Work> queued_;
    /// From work that has started, so that a busy queue needs no memory.
    std::multimap<HelperTicket, Work> spareNodes_;
    FairShares policy_; ///< A group waits in it for as long as it has queued work.
    std::array<Counts, maxGroups> counts_{};
};

} // namespace pinwheel::detail
