#pragma once

#include "messaging/interconnect.hpp"
#include "observe/load_monitor.hpp"
#include "observe/metric_registry.hpp"
#include "observe/stall_detector.hpp"
#include "runtime/runtime_directory.hpp"
#include "runtime/shard_inboxes.hpp"
#include "runtime/shard_threads.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/placement.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <atomic>
#include <memory>

namespace pinwheel::detail {

class Machine;

/// Owns the parts of one Runtime, and does nothing else. A RuntimeView shares the ownership, so the parts can outlive
/// the Runtime. Each part says which threads may use it.
struct RuntimeParts : NonCopyable {
    /// Makes the parts, and starts the shards.
    RuntimeParts(Runtime& runtime, const RuntimeOptions& options);
    /// Stops the shards, and joins their threads.
    ~RuntimeParts();

    [[nodiscard]] unsigned shardCount() const noexcept { return static_cast<unsigned>(plan.shards.size()); }
    [[nodiscard]] RuntimeSerial serial() const noexcept { return directoryEntry.serial(); }

    Runtime& owner; ///< Valid for as long as a shard runs.
    const Plan plan;
    Interconnect interconnect;
    StallDetector stallDetector;
    MetricRegistry metrics;
    LoadMonitor loadMonitor;
    ShardInboxes inboxes;
    const RuntimeDirectory::Entry directoryEntry;
    std::atomic<bool> isRecording = false; ///< There is one trace at a time.
    ShardThreads threads;

    /// Threads that cannot be joined go on using the parts. The Runtime's destructor then stores its pointer here, and
    /// that cycle keeps the parts until the process ends.
    std::shared_ptr<RuntimeParts> selfReference;

private:
    RuntimeParts(Runtime& runtime, const RuntimeOptions& options, const Machine& machine);
};

} // namespace pinwheel::detail
