#pragma once

#include "platform/shard_platform.hpp"

#include <pinwheel/shard/placement.hpp>

#include <atomic>

namespace pinwheel::detail {

/// Carries out a Plan: puts each shard's thread on its CPU, and the thread's memory on that CPU's node. The threads of
/// all shards may use one placer at once.
class ThreadPlacer {
public:
    /// Both must outlive the placer.
    ThreadPlacer(const Machine& machine, const Plan& plan) noexcept : machine_{machine}, plan_{plan} {}

    /// Throws `std::system_error` if the shard is to be pinned and cannot be. Other refusals cost only speed, so they
    /// are logged.
    void placeThisThread(unsigned shard);

private:
    void pinThisThread(unsigned shard, const Cpu& cpu) const;
    void keepMemoryNear(const Cpu& cpu);
    void shareCpus(unsigned shard) const;

    const Machine& machine_;
    const Plan& plan_;
    std::atomic<bool> hasWarnedOfMemory_ = false; ///< Orders nothing.
};

} // namespace pinwheel::detail
