#include <pinwheel/core/detail/platform/threads.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {
namespace {

thread_local constinit bool startedByLibrary = false;
thread_local constinit bool exitingFromInside = false;

/// `std::exit` destroys the calling thread's `thread_local` objects before any static one, so this destructor runs in
/// time to warn the static ones.
struct ExitDetector {
    ~ExitDetector() { exitingFromInside = !mayBlockThisThread(); }
};

} // namespace

Thread startThread(const std::string& name, std::move_only_function<void()> function) {
    auto threadMain = [name, function = std::move(function)]() mutable {
        platform().nameThisThread(name.c_str());
        startedByLibrary = true;
        detectExitOnThisThread();
        function();
        startedByLibrary = false;
    };
    try {
        return Thread{platform().startThread(std::move(threadMain))};
    } catch (const std::system_error& error) {
        throw std::system_error{error.code(), "cannot start thread " + name + " (see ulimit -u and pids.max)"};
    }
}

Thread startHelperThread(const std::string& name, std::vector<unsigned> cpus,
                         std::move_only_function<void()> function) {
    cpus = cpusForHelpers(cpus);
    return startThread(name, [cpus = std::move(cpus), function = std::move(function)]() mutable {
        (void)confineThisThread(cpus); // a thread that stays on its creator's CPU is slower, but still right
        function();
    });
}

void detectExitOnThisThread() noexcept { thread_local const ExitDetector detector; }

bool isExitingFromInside() noexcept { return exitingFromInside; }

bool mayBlockThisThread() noexcept { return !startedByLibrary && !runsReactorNow(); }

} // namespace pinwheel::detail
