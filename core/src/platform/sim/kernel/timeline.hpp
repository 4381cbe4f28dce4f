#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <functional>
#include <map>

namespace pinwheel::detail::sim {

/// The simulated clock, which all hosts share, and what is due to happen. Events of one moment happen in the order in
/// which they were scheduled.
class Timeline {
public:
    /// An action may schedule and cancel events, and wake threads. It never switches threads.
    using Action = std::move_only_function<void()>;

    struct Event {
        Clock::time_point when;
        std::uint64_t number;

        auto operator<=>(const Event&) const = default;
    };

    [[nodiscard]] Clock::time_point now() const noexcept { return now_; }
    [[nodiscard]] Duration elapsed() const noexcept { return now_ - start; }
    [[nodiscard]] std::chrono::system_clock::time_point calendarTime() const noexcept { return firstDay + elapsed(); }

    Event at(Clock::time_point when, Action action) {
        ++lastNumber_;
        const Event event{std::max(when, now_), lastNumber_};
        events_.emplace(event, std::move(action));
        return event;
    }

    Event after(Duration delay, Action action) { return at(saturatingAdd(now_, delay), std::move(action)); }

    /// Does nothing if the event has happened.
    void cancel(Event event) noexcept { events_.erase(event); }

    /// Lets time pass, and the events in it happen.
    void advance(Duration length) {
        const Clock::time_point end = saturatingAdd(now_, length);
        while (hasEvents() && events_.begin()->first.when <= end) jumpToNextEvent();
        now_ = end;
    }

    /// An event that is centuries ahead never happens, so the clocks cannot overflow.
    [[nodiscard]] bool hasEvents() const noexcept {
        return !events_.empty() && events_.begin()->first.when < start + std::chrono::years{200};
    }

    void jumpToNextEvent() {
        auto next = events_.extract(events_.begin());
        now_ = next.key().when;
        next.mapped()();
    }

private:
    static constexpr Clock::time_point start{std::chrono::hours{1}};
    static constexpr std::chrono::sys_days firstDay{std::chrono::year{2030} / 1 / 1};

    Clock::time_point now_ = start;
    std::uint64_t lastNumber_ = 0;
    std::map<Event, Action> events_;
};

} // namespace pinwheel::detail::sim
