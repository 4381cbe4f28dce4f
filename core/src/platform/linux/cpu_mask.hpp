#pragma once

#include <sched.h>

#include <array>
#include <span>

namespace pinwheel::detail {

/// One cpu_set_t holds only 1024 CPUs, and Linux allows 8192.
using CpuMask = std::array<cpu_set_t, 8>;

[[nodiscard]] inline CpuMask maskOf(std::span<const unsigned> cpus) noexcept {
    CpuMask mask{};
    for (const unsigned cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
    return mask;
}

} // namespace pinwheel::detail
