#include "platform/linux/linux_platform.hpp"

#include "platform/linux/cpu_mask.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

namespace pinwheel::detail {
namespace {

class LinuxThread final : public PlatformThread {
public:
    explicit LinuxThread(std::move_only_function<void()> function) : thread_{std::move(function)} {}

    void join() noexcept override { thread_.join(); }
    void detach() noexcept override { thread_.detach(); }

private:
    std::thread thread_;
};

std::vector<unsigned> cpusOf(pid_t thread) {
    CpuMask mask{};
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

std::unique_ptr<PlatformThread> LinuxPlatform::startThread(std::move_only_function<void()> function) {
    return std::make_unique<LinuxThread>(std::move(function));
}

void LinuxPlatform::nameThisThread(const char* name) noexcept { prctl(PR_SET_NAME, name); }

int LinuxPlatform::processId() noexcept { return getpid(); }

std::vector<unsigned> LinuxPlatform::cpusOfMainThread() { return cpusOf(getpid()); }

std::vector<unsigned> LinuxPlatform::cpusOfThisThread() { return cpusOf(gettid()); }

Result<void> LinuxPlatform::setCpusOfThisThread(std::span<const unsigned> cpus) noexcept {
    const CpuMask mask = maskOf(cpus);
    return checked(sched_setaffinity(0, sizeof mask, mask.data()));
}

void LinuxPlatform::park(std::condition_variable& place, std::unique_lock<std::mutex>& lock, Clock::time_point until,
                         const char* /*what*/) noexcept {
    if (until == Clock::time_point::max()) {
        place.wait(lock);
    } else {
        // Built for an older C library, `wait_until` overflows on a far deadline, and returns at once.
        place.wait_until(lock, std::min(until, Clock::now() + std::chrono::years{10}));
    }
}

void LinuxPlatform::unparkOne(std::condition_variable& place) noexcept { place.notify_one(); }

void LinuxPlatform::unparkAll(std::condition_variable& place) noexcept { place.notify_all(); }

} // namespace pinwheel::detail
