#pragma once

// What `Platform::catchSignals` refuses, on any platform.

#include <fmt/format.h>

#include <csignal>
#include <stdexcept>

namespace pinwheel::detail {

[[nodiscard]] constexpr bool isSignal(int number) noexcept { return number >= 1 && number < NSIG; }

[[nodiscard]] constexpr bool canBeCaught(int number) noexcept {
    return isSignal(number) && number != SIGKILL && number != SIGSTOP;
}

[[noreturn]] inline void refuseUncatchableSignal(int number) {
    throw std::invalid_argument{fmt::format("{} is not a signal that can be caught", number)};
}

[[noreturn]] inline void refuseClaimedSignal(int number) {
    throw std::invalid_argument{fmt::format("signal {} is received elsewhere; use one Signals for it", number)};
}

} // namespace pinwheel::detail
