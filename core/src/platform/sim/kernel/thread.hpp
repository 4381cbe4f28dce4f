#pragma once

#include "platform/sim/kernel/process.hpp"
#include "platform/sim/linux/real_thread.hpp"

#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/sched/fiber_control.hpp>

#include <memory>
#include <string>
#include <vector>

namespace pinwheel::detail::sim {

class Kernel;

/// A simulated thread. It is a real one too, which runs only while it has the Kernel's baton.
struct Thread : NonCopyable, std::enable_shared_from_this<Thread> {
    enum class State : std::uint8_t {
        Runnable,
        Running,
        Blocked,
        Stuck,  ///< It kept the baton for too long in real time, and has lost it. It may still be running.
        Frozen, ///< It was Stuck, and will never run again.
        Ended,
    };

    Thread(Kernel& itsKernel, std::shared_ptr<Process> itsProcess, std::string itsName, std::uint64_t itsNumber)
        : kernel{itsKernel}, process{std::move(itsProcess)}, name{std::move(itsName)}, number{itsNumber} {}

    /// Such as "db/pinwheel-2".
    [[nodiscard]] std::string fullName() const { return process->name + '/' + name; }

    Kernel& kernel;
    const std::shared_ptr<Process> process;
    std::string name; ///< Empty until a thread of the library has first run.
    const std::uint64_t number;

    State state = State::Runnable;
    bool isInKernel = true;
    unsigned timesStuck = 0;
    const void* waitsOn = nullptr;    ///< While it is blocked: what `Kernel::wakeAll` must name to wake it.
    const char* waitingFor = nullptr; ///< The same, for people.

    // For the ThreadChooser.
    std::int64_t priority = 0;
    Clock::time_point runnableSince;

    Duration cpuTime{};
    std::vector<unsigned> cpus; ///< Its affinity mask, which has no effect.

    // For reports, as of when it last offered the baton. The pointers are null if it had no reactor.
    bool isUnwinding = false;
    bool threwBeforeKill = false;
    const List<FiberControl>* fibers = nullptr;
    std::shared_ptr<const LiveStats> liveStats;

    RealSemaphore baton;
    RealThread real;
};

/// Null on a thread that is in no simulation.
extern thread_local constinit Thread* thisThread;

} // namespace pinwheel::detail::sim
