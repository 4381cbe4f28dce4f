#include "runtime/runtime_parts.hpp"

#include "placement/thread_placer.hpp"
#include "platform/shard_platform.hpp"

#include <pinwheel/core/log.hpp>

namespace pinwheel::detail {

RuntimeParts::RuntimeParts(Runtime& runtime, const RuntimeOptions& options)
    : RuntimeParts{runtime, withEnvironment(options), *shardPlatform().inspectMachine(options)} {}

RuntimeParts::RuntimeParts(Runtime& runtime, const RuntimeOptions& options, const Machine& machine)
    : owner{runtime}, plan{planPlacement(machine.topology(), options)},
      interconnect{shardCount(), options.ringCapacity}, stallDetector{options.stalls, shardCount(), plan.helperCpus},
      loadMonitor{plan}, inboxes{shardCount()}, directoryEntry{inboxes}, threads{*this} {
    logMessage(LogLevel::Info, "starting " + plan.reason);
    ThreadPlacer placer{machine, plan};
    threads.start(options, placer);
}

RuntimeParts::~RuntimeParts() {
    inboxes.requestStop();
    threads.join();
}

} // namespace pinwheel::detail
