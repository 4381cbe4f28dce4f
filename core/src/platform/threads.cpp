#include <pinwheel/core/detail/platform/threads.hpp>

#include "loop/loop.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace pinwheel::detail {
namespace {

/// One cpu_set_t holds only 1024 CPUs; Linux allows 8192.
using Mask = std::array<cpu_set_t, 8>;

thread_local constinit bool startedByLibrary = false;
thread_local constinit bool exitingFromInside = false;

/// `std::exit` destroys the calling thread's `thread_local` objects before any static one.
struct ExitWatch {
    ~ExitWatch() { exitingFromInside = !mayBlockThisThread(); }
};

std::vector<unsigned> cpusOf(pid_t thread) {
    Mask mask{};
    if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0) {
        throw std::system_error{systemError(errno), "cannot read the affinity mask"};
    }
    std::vector<unsigned> cpus;
    for (unsigned cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
    }
    return cpus;
}

} // namespace

std::vector<unsigned> processCpus() { return cpusOf(getpid()); }

std::vector<unsigned> thisThreadsCpus() { return cpusOf(gettid()); }

Result<void> confineThisThread(std::span<const unsigned> cpus) {
    Mask mask{};
    for (const unsigned cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
    if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) return failure(systemError(errno));
    return {};
}

std::thread startThread(const std::string& name, std::move_only_function<void()> function) {
    try {
        return std::thread{[name, function = std::move(function)]() mutable {
            prctl(PR_SET_NAME, name.c_str());
            startedByLibrary = true;
            watchForExit();
            function();
            startedByLibrary = false;
        }};
    } catch (const std::system_error& error) {
        throw std::system_error{error.code(), "cannot start thread " + name + " (see ulimit -u and pids.max)"};
    }
}

std::thread startHelperThread(const std::string& name, std::vector<unsigned> cpus,
                              std::move_only_function<void()> function) {
    if (cpus.empty()) cpus = processCpus();
    return startThread(name, [cpus = std::move(cpus), function = std::move(function)]() mutable {
        (void)confineThisThread(cpus); // if refused, it is only slower
        function();
    });
}

void watchForExit() noexcept { thread_local const ExitWatch watch; }

bool isExitingFromInside() noexcept { return exitingFromInside; }

bool mayBlockThisThread() noexcept { return !startedByLibrary && (thisLoop == nullptr || !thisLoop->running()); }

} // namespace pinwheel::detail
