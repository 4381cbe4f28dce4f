#include "platform/sim/world.hpp"

#include "platform/sim/disk/file_platform.hpp"
#include "platform/sim/reports.hpp"
#include "platform/sim/simulated_platform.hpp"

#include <pinwheel/core/cancel.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <exception>
#include <numeric>

/// For a debugger's breakpoint: a run has just failed, and no host has been stopped for that yet.
extern "C" [[gnu::noinline]] void pinwheelSimulationFailed(const char* failure) noexcept {
    asm volatile("" : : "r"(failure) : "memory");
}

namespace pinwheel::detail::sim {
namespace {

/// What each stage of the end gets at least, however low the run's limit was.
constexpr std::uint64_t leastStepsToUnwind = 2'000'000;

std::vector<unsigned> firstNumbers(unsigned count) {
    std::vector<unsigned> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0U);
    return numbers;
}

/// Other hosts may refer to the locals of the first host's `main`, and they unwind after it has returned. That is the
/// user's mistake. This gap keeps it from reaching the frames that the thread is in by then.
[[gnu::noinline]] void callBelowGap(const std::function<void()>& function) {
    std::array<char, std::size_t{64} * 1024> gap;
    asm volatile("" : : "r"(gap.data()) : "memory");
    function();
    asm volatile("" : : "r"(gap.data()) : "memory");
}

constinit std::terminate_handler earlierTerminateHandler = nullptr;

/// The code of a killed process meets errors that a real one never could, and an exception may leave a `noexcept`
/// function. That thread cannot be unwound, but the run can still say so.
[[noreturn]] void onTerminate() noexcept {
    if (thisThread == nullptr || thisThread->isInKernel || !platform().processIsKilled()) {
        earlierTerminateHandler();
        std::abort();
    }
    const std::string what = describeTermination(*thisThread, std::current_exception());
    const KernelEntry entry;
    thisWorld->fail(what);
    for (;;) entry.kernel.block(entry.thread, nullptr, Clock::time_point::max(), "nothing, in std::terminate");
}

} // namespace

thread_local constinit World* thisWorld = nullptr;

World::World(const WorldOptions& options, WorldExtension& extension)
    : kernel{*this, options.seed, options.logsEvents}, diskConditions{kernel.choices, options.maxDiskDelay},
      cpus{firstNumbers(options.cpus)}, extension_{extension}, maxSteps_{options.maxSteps} {
    kernel.allowSteps(maxSteps_);
    if (std::get_terminate() != onTerminate) earlierTerminateHandler = std::set_terminate(onTerminate);
}

// ---- Threads

void World::attachThisThread(Process& process) noexcept {
    thisWorld = this;
    attachSimulatedPlatform();
    thisFilePlatform = &simulatedFilePlatform();
    thisGroupTable = &process.groups;
    thisDiskUsers = &process.diskUsers;
    extension_.attachThisThread();
}

void World::detachThisThread() noexcept {
    detachSimulatedPlatform();
    thisWorld = nullptr;
}

void World::startThread(const std::shared_ptr<Process>& process, ThreadMain function,
                        std::shared_ptr<EndNotice> ended) {
    ++usersThreadCount_;
    const std::string name = fmt::format("thread-{}", usersThreadCount_);
    auto threadMain = [this, name, function = std::move(function), ended = std::move(ended)] {
        nameThisRealThread(name);
        runUsersCode(std::move(*function));
        ended->give();
    };
    kernel.startThread(process, name, std::move(threadMain))->cpus = cpus;
}

void World::runUsersCode(std::move_only_function<void()> function) noexcept {
    std::string thrown;
    try {
        if (!platform().processIsKilled()) function();
        return;
    } catch (...) {
        thrown = describeException(std::current_exception());
    }
    const KernelEntry entry;
    if (!entry.process.isKilled) {
        fail(fmt::format("{} threw: {}", entry.thread.fullName(), thrown));
    } else if (entry.thread.threwBeforeKill && !failure_.empty()) {
        addToFailure(fmt::format("before that, {} threw: {}", entry.thread.fullName(), thrown));
    }
}

// ---- Hosts

Host& World::addHost(std::string name, HostMain main) {
    Host& host = hosts_.emplace_back(std::move(name), hosts_.size(), std::move(main), kernel, diskConditions);
    try {
        boot(host);
    } catch (...) {
        hosts_.pop_back();
        throw;
    }
    return host;
}

void World::restart(Host& host) {
    if (!host.process->isKilled) cutPower(host);
    if (host.number == 0) return; // which has failed the run
    if (host.process->threadCount == 0) {
        boot(host);
    } else {
        host.bootsWhenUnwound = true;
    }
}

void World::boot(Host& host) {
    kernel.log("{} starts", host.name);
    ++lastProcessId_;
    auto process = std::make_shared<Process>(host, host.name, lastProcessId_);
    kernel.startThread(process, "main", [this, &host] { runMain(host); })->cpus = cpus;
    host.process = std::move(process);
    host.hasPower = true;
    if (stage_ != Stage::Running) cutPower(host);
}

void World::runMain(Host& host) noexcept {
    nameThisRealThread(host.name);
    const bool isFirstHost = host.number == 0;
    if (isFirstHost) prepareThisRealThreadForBaton();
    runUsersCode([&host] {
        const std::function<void()> main = *host.main; // a copy, so that each life starts with the same captures
        callBelowGap(main);
    });

    const KernelEntry entry;
    if (!isFirstHost) {
        kill(entry.process); // as `exit` ends the other threads
        return;
    }
    kernel.lookForForeignThreads();
    beginEnd();
    kernel.offerBaton(entry.thread); // the process is paused, so its stack stays until the other hosts have ended
}

void World::kill(Process& process) {
    if (process.isKilled) return;
    process.isKilled = true;
    for (const std::shared_ptr<Thread>& thread : kernel.threads()) {
        if (thread->process.get() == &process) thread->threwBeforeKill = thread->isUnwinding;
    }
    descriptors_.closeAllOf(process);
    kernel.wakeProcess(process);
}

void World::cutPower(Host& host) {
    host.bootsWhenUnwound = false;
    if (!host.hasPower) return;
    if (host.number == 0 && stage_ != Stage::EndingFirstHost) {
        fail(fmt::format("the host \"{}\" was crashed, and the run cannot go on without it", host.name));
        return;
    }
    kernel.log("{} loses power", host.name);
    host.hasPower = false;
    extension_.powerWasLost(host);
    kill(*host.process);
    host.disk.losePower();
}

void World::sendSignal(Host& host, int number) {
    Process& process = *host.process;
    if (process.isKilled || stage_ != Stage::Running) return;
    kernel.log("{} gets signal {}", host.name, number);
    if (number == SIGCONT) kernel.wakeProcess(process);

    const auto handler = process.signalHandlers.find(number);
    if (handler != process.signalHandlers.end()) {
        handler->second(number);
        return;
    }
    switch (number) {
    case SIGCHLD:
    case SIGCONT:
    case SIGURG:
    case SIGWINCH: return;
    case SIGSTOP:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU: process.isPaused = true; return;
    default: break;
    }
    if (host.number == 0) {
        fail(fmt::format("the host \"{}\" was killed by signal {}, which nothing caught", host.name, number));
    } else {
        kill(process);
    }
}

std::shared_ptr<Description> World::findDescription(int fd) {
    if (!DescriptorTable::isReal(fd)) return descriptors_.find(fd);
    fail(describeUseOfRealDescriptor(*thisThread, fd));
    return nullptr;
}

// ---- The end

void World::noteFailure(std::string what) {
    if (!failure_.empty()) return;
    failure_ = std::move(what);
    finalProgress_ = progress();
    kernel.log("the run fails: {}", failure_.substr(0, failure_.find('\n')));
    pinwheelSimulationFailed(failure_.c_str());
}

void World::fail(std::string what) {
    noteFailure(std::move(what));
    beginEnd();
}

void World::addToFailure(const std::string& what) {
    if (failure_.empty()) {
        noteFailure(what);
    } else {
        failure_ += '\n' + what;
    }
}

World::Progress World::progress() const noexcept {
    return finalProgress_.value_or(Progress{kernel.timeline.elapsed(), kernel.steps(), kernel.choices.fingerprint()});
}

void World::lastStepTaken() {
    if (stage_ == Stage::Running) noteFailure(describeLastStep(kernel, maxSteps_));
}

void World::foreignThreadFound(const ForeignThread& found) { fail(describeForeignThread(found)); }

void World::beginEnd() {
    if (stage_ != Stage::Running) return;
    stage_ = Stage::EndingOtherHosts;
    finalProgress_ = progress();
    kernel.allowSteps(std::max(maxSteps_, leastStepsToUnwind));
    hosts_.front().process->isPaused = true;
    for (Host& host : hosts_) {
        if (host.number != 0) cutPower(host);
    }
    endFirstHostIfAlone();
}

void World::processEnded(Process& process) {
    try {
        if (std::exchange(process.host.bootsWhenUnwound, false)) boot(process.host);
    } catch (const std::system_error& error) {
        fail(fmt::format("the host {:?} cannot restart: {}", process.name, error.what()));
    }
    endFirstHostIfAlone();
}

void World::endFirstHostIfAlone() {
    const auto otherIsLeft = [](const Host& host) { return host.number != 0 && host.process->threadCount != 0; };
    if (stage_ == Stage::EndingOtherHosts && std::ranges::none_of(hosts_, otherIsLeft)) endFirstHost();
}

void World::endFirstHost() {
    stage_ = Stage::EndingFirstHost;
    kernel.allowSteps(std::max(maxSteps_, leastStepsToUnwind));
    cutPower(hosts_.front());
}

World::Verdict World::resolve(Impasse impasse) {
    if (stage_ == Stage::Running) {
        kernel.lookForForeignThreads(); // one of those may be what everybody waits for
        fail(impasse == Impasse::NobodyCanRun ? describeDeadlock(kernel) : describeLastStep(kernel, maxSteps_));
        return Verdict::GoOn;
    }

    // A stuck thread may be using what the first host is about to free.
    const auto isStuck = [](const auto& thread) { return thread->state == Thread::State::Stuck; };
    if (impasse == Impasse::NobodyCanRun && std::ranges::any_of(kernel.threads(), isStuck)) {
        return Verdict::WaitForStuckThreads;
    }
    kernel.freezeStuckThreads();
    if (stage_ == Stage::EndingOtherHosts) {
        endFirstHost();
        return Verdict::GoOn;
    }
    addToFailure(describeAbandonment(kernel));
    return Verdict::GiveUp;
}

} // namespace pinwheel::detail::sim
