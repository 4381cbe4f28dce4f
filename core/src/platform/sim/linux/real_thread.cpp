#include "platform/sim/linux/real_thread.hpp"

#include "platform/linux/cpu_mask.hpp"
#include "platform/linux/linux_platform.hpp"

#include <pinwheel/core/detail/text.hpp>

#include <fmt/format.h>

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>

namespace pinwheel::detail::sim {
namespace {

constinit std::atomic<bool> hasFrozen = false;

void freezeThisThread(int /*signal*/) {
    hasFrozen = true;
    for (;;) pause();
}

} // namespace

RealSemaphore::RealSemaphore() noexcept { sem_init(&semaphore_, 0, 0); }

RealSemaphore::~RealSemaphore() { sem_destroy(&semaphore_); }

void RealSemaphore::release() noexcept { sem_post(&semaphore_); }

void RealSemaphore::acquire() noexcept {
    bool acquired = false;
    while (!acquired) acquired = sem_wait(&semaphore_) == 0; // only a signal makes it fail
}

bool RealSemaphore::tryAcquireFor(Duration limit) noexcept {
    const timespec until = toTimespec((Clock::now() + limit).time_since_epoch());
    for (;;) {
        const bool acquired = sem_clockwait(&semaphore_, CLOCK_MONOTONIC, &until) == 0;
        if (acquired || errno != EINTR) return acquired;
    }
}

void RealThread::start(std::move_only_function<void()> function) {
    thread_ = std::thread{[this, function = std::move(function)]() mutable {
        id_ = gettid();
        function();
    }};
}

void RealThread::join() noexcept { thread_.join(); }

int RealThread::id() const noexcept {
    while (id_ == 0) std::this_thread::yield();
    return id_;
}

void RealThread::freeze() noexcept {
    const int signal = SIGRTMAX - 1;
    struct sigaction action{};
    action.sa_handler = freezeThisThread;
    sigfillset(&action.sa_mask);
    struct sigaction previous{};
    hasFrozen = false;
    sigaction(signal, &action, &previous);
    pthread_kill(thread_.native_handle(), signal);

    const Clock::time_point patience = Clock::now() + std::chrono::seconds{1};
    while (!hasFrozen && Clock::now() < patience) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    if (hasFrozen)
        sigaction(signal, &previous, nullptr); // otherwise the signal is still pending, and needs its handler
}

std::optional<RealThreadStatus> statusOfRealThread(int id) {
    // The file is "id (name) state ...", with the times in user and kernel mode as the 14th and 15th fields.
    std::string line;
    std::getline(std::ifstream{fmt::format("/proc/self/task/{}/stat", id)}, line, '\0');
    const std::size_t nameStart = line.find('(');
    const std::size_t nameEnd = line.rfind(')');
    if (nameStart == std::string::npos || nameEnd == std::string::npos) return std::nullopt;

    const std::vector<std::string> fromThirdField = splitWords(std::string_view{line}.substr(nameEnd + 1));
    const auto field = [&](std::size_t number) { return fromThirdField.at(number - 3); };
    const long ticks = std::stol(field(14)) + std::stol(field(15));
    return RealThreadStatus{.name = line.substr(nameStart + 1, nameEnd - nameStart - 1),
                            .isBlocked = field(3) == "S",
                            .cpuTime = Duration{std::chrono::seconds{1}} / sysconf(_SC_CLK_TCK) * ticks};
}

void nameThisRealThread(const std::string& name) noexcept {
    prctl(PR_SET_NAME, (std::string{markOfSimulatedThread} + name).c_str());
}

void prepareThisRealThreadForBaton() noexcept {
    // Both settings only save time, so their errors are dropped.
    const int cpu = sched_getcpu();
    if (cpu >= 0) {
        const CpuMask mask = maskOf(std::array{static_cast<unsigned>(cpu)});
        sched_setaffinity(0, sizeof mask, mask.data());
    }
    // A woken thread would preempt its waker, which would then need another turn only to go to sleep.
    const sched_param none{};
    sched_setscheduler(0, SCHED_BATCH, &none);
}

void printToStderr(std::string_view text) noexcept { (void)std::fwrite(text.data(), 1, text.size(), stderr); }

} // namespace pinwheel::detail::sim
