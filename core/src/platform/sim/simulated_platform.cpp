#include "platform/sim/simulated_platform.hpp"

#include "loop/reactor_state.hpp"
#include "platform/sim/polling.hpp"
#include "platform/sim/signals.hpp"
#include "platform/sim/world.hpp"

#include <pinwheel/core/detail/platform/platform.hpp>
#include <pinwheel/core/reactor.hpp>

#include <algorithm>

namespace pinwheel::detail::sim {
namespace {

thread_local constinit Platform* realPlatform = nullptr;

/// A cycle is a nanosecond. A counter that has been carried out of its simulation reads the real clock.
Cycles readCounter() noexcept { return static_cast<Cycles>(realNow().time_since_epoch().count()); }

constexpr CycleCounter simulatedCounter{readCounter, 1'000'000'000};

/// Gives false if the calling thread's process has been killed.
bool offerBatonAndSurvive() noexcept {
    const SystemCall call;
    call.kernel.offerBaton(call.thread);
    return !call.process.isKilled;
}

void unwindThisReactor() noexcept {
    shutdown();
    constexpr std::chrono::minutes longerThanSoundCleanUpHoldsALock{1};
    thisReactor->lockWaits.breakOldestAfter(longerThanSoundCleanUpHoldsALock);
}

/// Here a busy reactor lets other threads run, and one whose process has been killed begins to stop. A thread that gets
/// the baton back after a kill always comes here before it runs a fiber.
void allowThreadSwitchOnLoop() noexcept {
    const bool survives = offerBatonAndSurvive();
    if (!survives) unwindThisReactor();
}

Cycles readCounterUnnoticed() noexcept {
    return static_cast<Cycles>(KernelEntry{}.kernel.timeline.now().time_since_epoch().count());
}

Cycles readCounterBetweenSteps() noexcept {
    allowThreadSwitchOnLoop();
    return readCounterUnnoticed();
}

class SimulatedThreadHandle final : public PlatformThread {
public:
    explicit SimulatedThreadHandle(std::shared_ptr<Thread> thread) noexcept : thread_{std::move(thread)} {}

    void join() noexcept override {
        const SystemCall call;
        while (thread_->state != Thread::State::Ended) {
            call.kernel.block(call.thread, thread_.get(), Clock::time_point::max(), "the end of another thread");
        }
    }

    void detach() noexcept override {} // the kernel reaps every thread

private:
    const std::shared_ptr<Thread> thread_;
};

/// It has no state, and works on the calling thread's World.
class SimulatedPlatform final : public Platform {
public:
    [[nodiscard]] bool isSimulated() const noexcept override { return true; }

    Clock::time_point monotonicTime() noexcept override { return SystemCall{}.kernel.timeline.now(); }

    std::chrono::sys_seconds calendarTime() noexcept override {
        return std::chrono::floor<std::chrono::seconds>(exactCalendarTime());
    }

    std::chrono::system_clock::time_point exactCalendarTime() noexcept override {
        return SystemCall{}.kernel.timeline.calendarTime();
    }

    CycleCounter cycleCounter(CycleSource /*source*/) override { return simulatedCounter; }

    ReactorCounter counterForReactor(const CycleCounter& /*configured*/) noexcept override {
        return {.counter = simulatedCounter,
                .readBetweenSteps = readCounterBetweenSteps,
                .readUnnoticed = readCounterUnnoticed};
    }

    void sleep(Duration length) noexcept override {
        const SystemCall call;
        call.kernel.block(call.thread, nullptr, saturatingAdd(call.kernel.timeline.now(), length), "sleep");
    }

    Duration exchangeTimerSlack(Duration /*slack*/) noexcept override { return {}; }

    std::unique_ptr<PlatformThread> startThread(std::move_only_function<void()> function) override {
        const SystemCall call;
        std::shared_ptr<Thread> thread = call.kernel.startThread(call.thread.process, "", std::move(function));
        thread->cpus = call.thread.cpus;
        return std::make_unique<SimulatedThreadHandle>(std::move(thread));
    }

    void nameThisThread(const char* name) noexcept override {
        const KernelEntry entry;
        entry.thread.name = name;
        nameThisRealThread(name);
        entry.kernel.log("{} starts", entry.thread.fullName());
    }

    void allowThreadSwitch() noexcept override { allowThreadSwitchOnLoop(); }

    int processId() noexcept override { return thisThread->process->id; }
    bool processIsKilled() noexcept override { return KernelEntry{}.process.isKilled; }

    std::vector<unsigned> cpusOfMainThread() override { return thisWorld->cpus; }
    std::vector<unsigned> cpusOfThisThread() override { return KernelEntry{}.thread.cpus; }

    Result<void> setCpusOfThisThread(std::span<const unsigned> cpus) noexcept override {
        if (cpus.empty()) return systemFailure(EINVAL);
        const SystemCall call;
        call.thread.cpus.assign(cpus.begin(), cpus.end());
        std::ranges::sort(call.thread.cpus);
        return {};
    }

    void park(std::condition_variable& place, std::unique_lock<std::mutex>& lock, Clock::time_point until,
              const char* what) noexcept override {
        {
            const SystemCall call;
            lock.unlock();
            call.kernel.block(call.thread, &place, until, what);
        }
        lock.lock(); // only now, since its holders go on to take the kernel's mutex
    }

    void unparkOne(std::condition_variable& place) noexcept override { SystemCall{}.kernel.wakeOne(&place); }
    void unparkAll(std::condition_variable& place) noexcept override { SystemCall{}.kernel.wakeAll(&place); }

    std::unique_ptr<Poller> makePoller(bool /*useEpollPwait2*/) override { return makeSimulatedPoller(); }

    Descriptor makeEventFd() override {
        const SystemCall call;
        return Descriptor{call.world.descriptors().add(call.process, std::make_shared<EventFd>())};
    }

    void signalEventFd(int fd) noexcept override {
        const SystemCall call;
        const auto eventFd = std::dynamic_pointer_cast<EventFd>(call.world.findDescription(fd));
        if (eventFd) eventFd->signal();
        if (DescriptorTable::isReal(fd)) realPlatform->signalEventFd(fd); // or the real reactor would never wake again
    }

    bool isReadableNow(int fd) noexcept override {
        const SystemCall call;
        const std::shared_ptr<Description> description = call.world.findDescription(fd);
        return !description || description->poll().readable;
    }

    void close(int fd) noexcept override {
        if (DescriptorTable::isReal(fd)) {
            realPlatform->close(fd); // the last owner of something from outside has let go
            return;
        }
        SystemCall{}.world.descriptors().close(fd);
    }

    std::unique_ptr<SignalQueue> catchSignals(std::span<const int> numbers) override {
        return catchSimulatedSignals(numbers);
    }
};

constinit SimulatedPlatform simulatedPlatform;

} // namespace

void attachSimulatedPlatform() noexcept { realPlatform = std::exchange(thisPlatform, &simulatedPlatform); }

void detachSimulatedPlatform() noexcept { thisPlatform = realPlatform; }

} // namespace pinwheel::detail::sim
