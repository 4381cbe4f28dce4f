#include "placement/thread_placer.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/log.hpp>

#include <fmt/format.h>

#include <system_error>

namespace pinwheel::detail {

void ThreadPlacer::placeThisThread(unsigned shard) {
    if (const std::optional<Cpu>& cpu = plan_.shards[shard]) {
        pinThisThread(shard, *cpu);
        keepMemoryNear(*cpu);
    } else {
        shareCpus(shard);
    }
}

void ThreadPlacer::pinThisThread(unsigned shard, const Cpu& cpu) const {
    const Result<void> pinned = machine_.pinThisThread(cpu);
    if (pinned) return;
    throw std::system_error{pinned.error(),
                            fmt::format("cannot pin shard {} to CPU {} (pinning can be turned off)", shard, cpu.id)};
}

void ThreadPlacer::keepMemoryNear(const Cpu& cpu) {
    const Result<void> bound = machine_.keepMemoryNear(cpu);
    if (bound) return;
    const bool hadWarned = hasWarnedOfMemory_.exchange(true, std::memory_order_relaxed);
    if (hadWarned) return;
    logMessage(LogLevel::Warning, "carrying on without binding memory to NUMA nodes: " + bound.error().message());
}

void ThreadPlacer::shareCpus(unsigned shard) const {
    const Result<void> confined = confineThisThread(plan_.sharedCpus);
    if (!confined) logMessage(LogLevel::Info, fmt::format("shard {} keeps the CPUs that it inherited", shard));
}

} // namespace pinwheel::detail
