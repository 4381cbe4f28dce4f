#pragma once

#include "platform/sim/kernel/choices.hpp"
#include "platform/sim/kernel/thread.hpp"

#include <vector>

namespace pinwheel::detail::sim {

/// Chooses which of the runnable threads runs next.
///
/// Half of the seeds choose uniformly. That mixes the threads finely, but hardly ever lets one fall far behind, as some
/// bugs need. So the other half give each thread a priority, run the highest, and now and then move the running thread
/// to the bottom. That is PCT (Burckhardt and others, 2010), for a run whose length is not known beforehand.
///
/// Either way, a thread that has waited for `longestWait` goes next, so that a sound program meets its deadlines.
class ThreadChooser {
public:
    static constexpr Duration longestWait = std::chrono::milliseconds{5};

    explicit ThreadChooser(Choices& choices) noexcept;

    void admit(Thread& started) noexcept;
    void addRunnable(Thread& thread, Clock::time_point now);

    /// Whether the running thread should let another run.
    [[nodiscard]] bool preempts(Thread& running, Clock::time_point now) noexcept;
    /// Null if no thread is runnable.
    [[nodiscard]] Thread* takeNext(Clock::time_point now) noexcept;

private:
    [[nodiscard]] bool oldestIsStarved(Clock::time_point now) const noexcept;
    [[nodiscard]] std::vector<Thread*>::iterator chooseNext(Clock::time_point now) noexcept;

    Choices& choices_;
    const bool usesPriorities_;
    /// At each offer of the baton: of a switch, or with priorities of a move to the bottom.
    const double chanceOfChange_;
    std::int64_t lowestPriority_ = 0;
    std::int64_t highestPriority_;
    std::vector<Thread*> runnable_; ///< Oldest first.
};

} // namespace pinwheel::detail::sim
