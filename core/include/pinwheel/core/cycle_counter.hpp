#pragma once

#include <cstdint>

namespace pinwheel {

/// A reading of a CycleCounter, or the difference between two.
using Cycles = std::uint64_t;

/// What a reactor measures its busy and idle time with. Timers never depend on it.
///
/// A plain value; any thread. The first use of the TSC calibrates it, which holds the thread for 2 ms.
struct CycleCounter {
    Cycles (*read)() noexcept; ///< Gives the present count.
    Cycles perSecond;          ///< The rate at which the count rises.

    /// The TSC if the kernel's clock source is the TSC, else the monotonic clock.
    [[nodiscard]] static CycleCounter automatic();
    /// The TSC even if the kernel prefers another source, as in many VMs. The monotonic clock where there is no TSC.
    [[nodiscard]] static CycleCounter tsc();
    /// `CLOCK_MONOTONIC`: a cycle is a nanosecond.
    [[nodiscard]] static CycleCounter monotonic() noexcept;
};

} // namespace pinwheel
