#pragma once

// The part of the platform seam that only shards need: the layout of the machine, binding to it, and what the kernel
// knows of another thread. Threads, parking and clocks are in core's Platform. Only the sources in `platform/linux`
// use hwloc, or read files in /proc, /sys and the cgroups.

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/shard/options.hpp>
#include <pinwheel/shard/topology.hpp>

#include <memory>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// The CPUs and the memory of the machine. Any number of threads may use one at once.
class Machine {
public:
    virtual ~Machine() = default;

    /// The machine as this process may use it.
    [[nodiscard]] virtual Topology topology() const = 0;
    /// Binds the calling thread to `cpu`, and fails unless the binding took effect.
    [[nodiscard]] virtual Result<void> pinThisThread(const Cpu& cpu) const = 0;
    /// Makes the pages that the calling thread first touches come from the CPU's node, while that node has room.
    [[nodiscard]] virtual Result<void> keepMemoryNear(const Cpu& cpu) const = 0;
};

/// Counts the time in which one thread was runnable while the kernel ran something else.
class StealClock {
public:
    virtual ~StealClock() = default;

    /// Zero if the kernel does not say. It means nothing once the thread has ended. Any thread.
    [[nodiscard]] virtual Duration read() const noexcept = 0;
    /// Tries to make `read` work at the descriptor limit. Before other threads read.
    virtual void keepFileOpen() noexcept = 0;
};

/// Lets other threads ask what one thread is doing. The probed thread must destroy the probe before it ends.
class ThreadProbe {
public:
    virtual ~ThreadProbe() = default;

    [[nodiscard]] virtual Duration cpuTime() const noexcept = 0;
    /// Whether the thread is neither running nor waiting for a CPU.
    [[nodiscard]] virtual bool isBlocked() const noexcept = 0;
    /// Tries to make `isBlocked` work at the descriptor limit. Before other threads ask.
    virtual void keepFileOpen() noexcept = 0;
    /// Interrupts the thread with `signal`, and gives its frames, innermost first. Empty if it does not answer soon.
    [[nodiscard]] virtual std::vector<std::string> backtrace(int signal) = 0;
};

/// All that the shards ask of the machine, beyond core's Platform. Any thread may make any call.
class ShardPlatform {
public:
    /// Null if it is not set.
    [[nodiscard]] virtual const char* environmentVariable(const char* name) noexcept = 0;
    /// Blocks while it reads the machine's layout. Only a simulated machine grows to fit what is `wanted`. Throws
    /// `std::system_error`.
    [[nodiscard]] virtual std::unique_ptr<Machine> inspectMachine(const RuntimeOptions& wanted) = 0;
    [[nodiscard]] virtual std::unique_ptr<StealClock> stealClockOfThisThread() = 0;
    [[nodiscard]] virtual std::unique_ptr<ThreadProbe> probeThisThread() = 0;
    /// Before any `ThreadProbe::backtrace`. Throws `std::invalid_argument` if the signal cannot be caught.
    virtual void enableBacktraces(int signal) = 0;

protected:
    ~ShardPlatform() = default;
};

/// Never null. Each thread starts out with Linux.
extern thread_local constinit ShardPlatform* thisShardPlatform [[gnu::tls_model("initial-exec")]];

[[nodiscard]] inline ShardPlatform& shardPlatform() noexcept { return *thisShardPlatform; }

} // namespace pinwheel::detail
