#pragma once

#include "platform/sim/kernel/timeline.hpp"
#include "platform/sim/linux/real_thread.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/result.hpp>

#include <fmt/format.h>

namespace pinwheel::detail::sim {

/// How a call ended, for the log: its error, its count, or "ok".
template <typename T>
[[nodiscard]] std::string describeOutcome(const Result<T>& outcome) {
    if (!outcome) return outcome.error().message();
    if constexpr (std::is_same_v<T, std::size_t>) return std::to_string(*outcome);
    return "ok";
}

/// Tells a person what happens in a run, on stderr. It makes no choice and takes no step, so the run is the same with
/// it and without.
class EventLog {
public:
    EventLog(const Timeline& timeline, bool isOn) noexcept : timeline_{timeline}, isOn_{isOn} {}

    /// For arguments that are costly to make.
    [[nodiscard]] bool isOn() const noexcept { return isOn_; }

    template <typename... Args>
    void operator()(fmt::format_string<Args...> format, Args&&... arguments) const {
        if (!isOn_) return;
        const std::chrono::duration<double> time = timeline_.elapsed();
        const std::string event = fmt::format(format, std::forward<Args>(arguments)...);
        printToStderr(fmt::format("{:14.9f}  {}\n", time.count(), printable(event)));
    }

private:
    const Timeline& timeline_;
    const bool isOn_;
};

} // namespace pinwheel::detail::sim
