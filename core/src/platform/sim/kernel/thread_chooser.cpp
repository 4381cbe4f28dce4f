#include "platform/sim/kernel/thread_chooser.hpp"

#include <algorithm>

namespace pinwheel::detail::sim {
namespace {

/// A thread starts with a priority from 0 up to this.
constexpr std::int64_t firstPriorities = 1 << 20;

} // namespace

ThreadChooser::ThreadChooser(Choices& choices) noexcept
    : choices_{choices}, usesPriorities_{choices.happens(0.5)},
      chanceOfChange_{usesPriorities_ ? choices.oneOf({0.002, 0.01, 0.05}) : choices.oneOf({0.03, 0.15, 0.5})},
      highestPriority_{firstPriorities} {}

void ThreadChooser::admit(Thread& started) noexcept {
    started.priority = static_cast<std::int64_t>(choices_.below(firstPriorities));
}

void ThreadChooser::addRunnable(Thread& thread, Clock::time_point now) {
    thread.state = Thread::State::Runnable;
    thread.runnableSince = now;
    runnable_.push_back(&thread);
}

bool ThreadChooser::preempts(Thread& running, Clock::time_point now) noexcept {
    if (runnable_.empty()) return false;
    if (oldestIsStarved(now)) return true;
    const bool changes = choices_.happens(chanceOfChange_);
    if (!usesPriorities_) return changes;

    if (changes) {
        --lowestPriority_;
        running.priority = lowestPriority_;
    }
    return std::ranges::any_of(runnable_, [&](const Thread* other) { return other->priority > running.priority; });
}

Thread* ThreadChooser::takeNext(Clock::time_point now) noexcept {
    if (runnable_.empty()) return nullptr;
    const auto chosen = chooseNext(now);
    Thread* next = *chosen;
    runnable_.erase(chosen);
    return next;
}

bool ThreadChooser::oldestIsStarved(Clock::time_point now) const noexcept {
    return now - runnable_.front()->runnableSince >= longestWait;
}

std::vector<Thread*>::iterator ThreadChooser::chooseNext(Clock::time_point now) noexcept {
    if (oldestIsStarved(now)) {
        ++highestPriority_;
        runnable_.front()->priority = highestPriority_;
        return runnable_.begin();
    }
    if (usesPriorities_) return std::ranges::max_element(runnable_, {}, &Thread::priority);
    return runnable_.begin() + static_cast<std::ptrdiff_t>(choices_.below(runnable_.size()));
}

} // namespace pinwheel::detail::sim
