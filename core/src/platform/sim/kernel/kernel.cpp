#include "platform/sim/kernel/kernel.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>
#include <exception>
#include <limits>

namespace pinwheel::detail::sim {
namespace {

using namespace std::chrono_literals;

constexpr Duration longestDelayOfThread = 2ms;

/// A thread that is stuck this often would never let the run end.
constexpr unsigned mostTimesStuck = 3;

void noteForReports(Thread& self) noexcept {
    self.isUnwinding = std::uncaught_exceptions() != 0;
    if (!hasReactor()) {
        self.fibers = nullptr;
        self.liveStats = nullptr;
        return;
    }
    self.fibers = &liveFibers();
    if (self.liveStats.get() != &thisScheduler->liveStats()) self.liveStats = sharedLiveStats();
}

} // namespace

thread_local constinit Thread* thisThread = nullptr;

/// The destructors of a thread's `thread_local` objects are the user's code too, so they need the baton. This object is
/// the first that a thread makes, so it is destroyed after them.
class Kernel::ThreadEnd : NonCopyable {
public:
    ~ThreadEnd() {
        if (functionHasReturned) thisThread->kernel.endThread(*thisThread); // and otherwise this is a `std::exit`
    }

    bool functionHasReturned = false;
};

Kernel::Kernel(KernelOwner& owner, std::uint64_t seed, bool logsEvents)
    : choices{seed}, log{timeline, logsEvents}, owner_{owner}, chooser_{choices},
      longestStep_{choices.oneOf<Duration>({2us, 6us, 20us})}, chanceOfDelay_{choices.oneOf({0.0, 0.002, 0.02})} {}

// ---- The life of a thread

std::shared_ptr<Thread> Kernel::startThread(const std::shared_ptr<Process>& process, std::string name,
                                            std::move_only_function<void()> function) {
    reapThreads();
    auto thread = std::make_shared<Thread>(*this, process, std::move(name), threadsStarted_);
    thread->real.start(
        [this, &self = *thread, function = std::move(function)]() mutable { runThread(self, std::move(function)); });
    census_.noteOwnThread();
    ++threadsStarted_;
    ++process->threadCount;
    threads_.push_back(thread);
    chooser_.admit(*thread);
    chooser_.addRunnable(*thread, timeline.now());
    return thread;
}

void Kernel::runThread(Thread& self, std::move_only_function<void()> function) noexcept {
    thread_local ThreadEnd end;
    thisThread = &self;
    owner_.attachThisThread(*self.process);

    awaitBaton(self);
    if (self.process->isPaused) block(self, self.process.get(), Clock::time_point::max(), "SIGCONT");
    leave(self);

    function();
    function = nullptr;
    end.functionHasReturned = true;
}

void Kernel::endThread(Thread& self) noexcept {
    enter(self);
    const bool isLastOfProcess = self.process->threadCount == 1;
    leave(self);
    if (isLastOfProcess) self.process->ended.give();

    enter(self);
    log("{} ends", self.fullName());
    self.state = Thread::State::Ended;
    wakeAll(&self);
    std::shared_ptr<Thread> owned = self.shared_from_this();
    std::erase(threads_, owned);
    --self.process->threadCount;
    if (isLastOfProcess) owner_.processEnded(*self.process);
    unreaped_.push_back(std::move(owned)); // only now, since the owner may start a thread, which reaps

    Thread* next = chooseNext();
    owner_.detachThisThread();
    thisThread = nullptr;
    handBatonTo(next);
}

void Kernel::reapThreads() noexcept {
    for (const std::shared_ptr<Thread>& thread : unreaped_) {
        census_.noteEnded(thread->real.id());
        thread->real.join();
    }
    unreaped_.clear();
}

void Kernel::lookForForeignThreads() {
    std::vector<int> own;
    for (const auto* list : {&threads_, &unreaped_}) {
        for (const std::shared_ptr<Thread>& thread : *list) own.push_back(thread->real.id());
    }
    const std::optional<ForeignThread> found = census_.findForeignThread(own);
    if (found) owner_.foreignThreadFound(*found);
}

// ---- Entering and leaving

void Kernel::enter(Thread& self) {
    if (self.isInKernel) misuse("the simulation", "was called from inside itself");
    mutex_.lock();
    self.isInKernel = true;
    if (self.state == Thread::State::Running) [[likely]]
        return;
    if (self.state == Thread::State::Frozen) { // the signal has not stopped it
        mutex_.unlock();
        awaitBaton(self);
    }

    noteForReports(self);
    chooser_.addRunnable(self, timeline.now());
    owner_.stuckThreadReturned();
    if (running_ == nullptr) {
        handBatonTo(chooseNext());
    } else {
        mutex_.unlock();
    }
    awaitBaton(self);
}

void Kernel::leave(Thread& self) noexcept {
    self.isInKernel = false;
    mutex_.unlock();
}

// ---- Time

void Kernel::step(Thread& self) {
    ++steps_;
    const Duration length = choices.delayUpTo(longestStep_) + 1ns;
    self.cpuTime += length;
    timeline.advance(length);
    if (steps_ == lastStepAllowed_ + 1) {
        noteForReports(self);
        owner_.lastStepTaken();
    }
}

void Kernel::allowSteps(std::uint64_t count) noexcept {
    lastStepAllowed_ = steps_ + std::min(count, std::numeric_limits<std::uint64_t>::max() - steps_);
}

// ---- Waiting and waking

void Kernel::offerBaton(Thread& self) {
    ++progress_;
    noteForReports(self);
    if (choices.happens(chanceOfDelay_)) {
        block(self, nullptr, timeline.now() + choices.delayUpTo(longestDelayOfThread), "a CPU");
        return;
    }
    const bool mustSwitch = steps_ > lastStepAllowed_ || self.process->isPaused;
    if (!mustSwitch && !chooser_.preempts(self, timeline.now())) return;
    chooser_.addRunnable(self, timeline.now());
    switchAway(self);
}

void Kernel::block(Thread& self, const void* key, Clock::time_point until, const char* what) {
    noteForReports(self);
    self.state = Thread::State::Blocked;
    self.waitsOn = key;
    self.waitingFor = what;
    if (until == Clock::time_point::max()) {
        switchAway(self);
        return;
    }
    const Timeline::Event timeout = timeline.at(until, [this, &self] { wake(self); });
    switchAway(self);
    timeline.cancel(timeout);
}

void Kernel::sleep(Thread& self, Duration length, const char* what) {
    const Clock::time_point until = saturatingAdd(timeline.now(), length);
    while (timeline.now() < until && !self.process->isKilled) block(self, nullptr, until, what);
}

void Kernel::wake(Thread& thread) {
    if (thread.state == Thread::State::Blocked) chooser_.addRunnable(thread, timeline.now());
}

void Kernel::wakeOne(const void* key) {
    std::vector<Thread*> waiting;
    for (const std::shared_ptr<Thread>& thread : threads_) {
        if (thread->state == Thread::State::Blocked && thread->waitsOn == key) waiting.push_back(thread.get());
    }
    if (!waiting.empty()) wake(*waiting[choices.below(waiting.size())]);
}

void Kernel::wakeAll(const void* key) {
    for (const std::shared_ptr<Thread>& thread : threads_) {
        if (thread->waitsOn == key) wake(*thread);
    }
}

void Kernel::wakeProcess(Process& process) {
    process.isPaused = false;
    for (const std::shared_ptr<Thread>& thread : threads_) {
        if (thread->process.get() == &process) wake(*thread);
    }
}

// ---- The baton

void Kernel::switchAway(Thread& self) {
    for (;;) {
        Thread* next = chooseNext();
        if (next != &self) {
            handBatonTo(next);
            awaitBaton(self);
        }
        if (!self.process->isPaused) return;
        self.state = Thread::State::Blocked;
        self.waitsOn = self.process.get();
        self.waitingFor = "SIGCONT";
    }
}

Thread* Kernel::chooseNext() {
    using enum KernelOwner::Verdict;
    ++progress_;
    if (census_.mayHaveForeignThread()) lookForForeignThreads();

    while (!isOver_ && !threads_.empty()) {
        KernelOwner::Verdict verdict = GoOn;
        if (steps_ > lastStepAllowed_) {
            verdict = owner_.resolve(KernelOwner::Impasse::StepsRanOut);
        } else if (Thread* next = chooser_.takeNext(timeline.now())) {
            choices.record(next->number);
            next->state = Thread::State::Running;
            return next;
        } else if (timeline.hasEvents()) {
            ++steps_;
            timeline.jumpToNextEvent();
        } else {
            verdict = owner_.resolve(KernelOwner::Impasse::NobodyCanRun);
        }
        if (verdict == WaitForStuckThreads) return nullptr;
        if (verdict == GiveUp) break;
    }
    isOver_ = true;
    return nullptr;
}

void Kernel::handBatonTo(Thread* next) noexcept {
    if (log.isOn() && next != nullptr && !next->name.empty()) log("{} runs", next->fullName());
    running_ = next;
    RealSemaphore& semaphore = next != nullptr ? next->baton : standstill_;
    mutex_.unlock();
    semaphore.release();
}

void Kernel::awaitBaton(Thread& self) noexcept {
    self.baton.acquire();
    mutex_.lock();
}

void Kernel::freezeStuckThreads() noexcept {
    for (const std::shared_ptr<Thread>& thread : threads_) {
        if (thread->state != Thread::State::Stuck) continue;
        thread->state = Thread::State::Frozen;
        thread->real.freeze();
    }
}

void Kernel::takeBaton(std::unique_lock<std::mutex> lock) {
    if (running_ != nullptr) {
        running_->state = Thread::State::Stuck;
        ++running_->timesStuck;
        if (running_->timesStuck == mostTimesStuck) freezeStuckThreads();
    }
    Thread* next = chooseNext();
    (void)lock.release(); // the next call unlocks the mutex
    handBatonTo(next);
}

} // namespace pinwheel::detail::sim
