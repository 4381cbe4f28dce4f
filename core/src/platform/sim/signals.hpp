#pragma once

#include <pinwheel/core/detail/platform/platform.hpp>

namespace pinwheel::detail::sim {

/// `Platform::catchSignals`, for the signals that the calling thread's host is sent.
[[nodiscard]] std::unique_ptr<SignalQueue> catchSimulatedSignals(std::span<const int> numbers);

} // namespace pinwheel::detail::sim
