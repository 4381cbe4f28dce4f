#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/manual_clock.hpp>
#include <pinwheel/core/time.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>
#include <vector>

namespace pinwheel {
namespace detail {
inline constexpr Duration defaultSpinBeforeSleep = std::chrono::microseconds{50};
} // namespace detail

/// The settings of one reactor. A plain value.
struct Config {
    /// What carries out the reads that miss the page cache, and most writes. All give the same results.
    enum class FileBackend : std::uint8_t {
        /// An io_uring. Helper threads where the kernel refuses one, or under a system-call filter, which might kill.
        Automatic,
        Uring,   ///< An io_uring. Where the kernel refuses one, each file call fails with the reason.
        Helpers, ///< Helper threads.
    };

    /// Registers the epoll idler. Without it, whatever needs a descriptor fails with `Error::NoEpollIdler`.
    bool registerDefaultIdler = true;

    /// Bytes of stack for each fiber, from 16 KiB to 1 GiB. Only the pages that a fiber touches take memory.
    std::size_t stackSize = std::size_t{128} * 1024;

    /// The longest that the reactor spins before it sleeps. The reactor spins only while spinning has recently paid
    /// off. Up to the default, 50 us, it mostly sleeps instead while timers alone give it work.
    Duration spinBeforeSleep = detail::defaultSpinBeforeSleep;

    /// With this many fibers alive, `spawn` throws. Servers pause an eighth short of it.
    std::size_t maxFibers = 250'000;

    /// How often idle callbacks, the epoll idler among them, are called while there is other work. A fiber that has
    /// kept them waiting this long yields at `maybeYield`, and within a few socket or channel operations.
    Duration idlerInterval = std::chrono::microseconds{250};

    /// How many stacks of ended fibers keep their memory for reuse. The memory of the rest goes back to the kernel
    /// after one to two seconds unused.
    std::size_t cachedStacks = 1024;

    /// Guards stacks with `MADV_GUARD_INSTALL` where that works. Turn it off under tools that cannot handle it, such as
    /// rr.
    bool useGuardRegions = true;

    /// Sleeps in `epoll_pwait2` where that works. Turn it off under a system-call filter that kills the caller.
    bool useEpollPwait2 = true;

    /// The most threads that `offload` starts for this reactor. Files and name look-ups have as many of their own.
    /// A scheduling group that finds them all held by "main" gets one more.
    std::size_t offloadThreads = 4;

    /// The CPUs on which helper threads may run. If empty, those of the process's main thread.
    std::vector<unsigned> helperCpus = {};

    /// What `reactorStats` counts time with. A simulation puts its own in place of it.
    CycleCounter cycleCounter = CycleCounter::automatic();

    /// Replaces real time for `now()`, timers and deadlines.
    ManualClock* clock = nullptr;

    /// Receives each exception that nobody can catch, such as one that ends a detached fiber or a task, with a
    /// description of what it ended. Runs on the reactor's thread and must not wait. If empty, the exception is logged.
    std::function<void(std::exception_ptr error, std::string_view origin)> onUnhandledException = nullptr;

    /// Bytes below each stack that fault when touched, from 4 KiB to 1 GiB. They cost only page tables. Code that was
    /// built without `-fstack-clash-protection` can jump over them with a larger frame.
    std::size_t guardSize = std::size_t{64} * 1024;

    /// The reactor makes its ring, if it gets one, at its first file call.
    FileBackend fileBackend = FileBackend::Automatic;

    /// The most reads and writes that the reactor has in flight, from 1 to 4096. The rest wait their turn. While
    /// several scheduling groups use the disk there are far fewer, so that none waits behind another's.
    std::size_t maxFileOperations = 128;

    /// Reads what the page cache has in place, with `preadv2`. Turn it off under a system-call filter that kills the
    /// caller.
    bool usePreadv2 = true;
};

} // namespace pinwheel
