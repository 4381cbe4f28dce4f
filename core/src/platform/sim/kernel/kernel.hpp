#pragma once

// A run can be replayed only if nothing in it depends on real time. So the simulated threads pass one baton, only its
// holder runs, and time passes only as the holder makes calls, each of which is one *step*. When no thread can run,
// time jumps.
//
// A thread that waited for the baton with a mutex held would block the next holder for real. So the baton moves only
// where no mutex may be held: in a call that blocks, and where a reactor's loop ends a step or is about to sleep. Any
// other call, such as a reading of the clock or a `send`, lets time pass and events happen, but keeps the baton.
//
// The baton alone would be enough to guard the simulation's state. The kernel has a mutex as well, so that the watchdog
// can take the baton from a thread that is stuck in the user's code, and that thread finds out when it comes back.

#include "platform/sim/kernel/choices.hpp"
#include "platform/sim/kernel/event_log.hpp"
#include "platform/sim/kernel/thread_chooser.hpp"
#include "platform/sim/kernel/timeline.hpp"
#include "platform/sim/linux/thread_census.hpp"

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace pinwheel::detail::sim {

/// Decides what the Kernel cannot: what a run's end and its failures lead to.
class KernelOwner {
public:
    enum class Impasse : std::uint8_t { NobodyCanRun, StepsRanOut };
    enum class Verdict : std::uint8_t {
        GoOn,                ///< The owner has woken a thread, or allowed more steps.
        WaitForStuckThreads, ///< Nobody gets the baton until one of those comes back.
        GiveUp,              ///< No thread ever runs again.
    };

    /// On a new thread, before it first has the baton.
    virtual void attachThisThread(Process& process) noexcept = 0;
    /// On a thread that has given up the baton for good.
    virtual void detachThisThread() noexcept = 0;

    // With the kernel's mutex held.
    virtual void processEnded(Process& process) = 0;
    /// Once, as it happens. The impasse follows when the baton is next offered.
    virtual void lastStepTaken() = 0;
    virtual void stuckThreadReturned() = 0;
    [[nodiscard]] virtual Verdict resolve(Impasse impasse) = 0;
    virtual void foreignThreadFound(const ForeignThread& found) = 0;

protected:
    ~KernelOwner() = default;
};

/// The threads and the time of one run. Unless a call says otherwise, it needs the mutex, as a KernelEntry holds it.
class Kernel : NonCopyable {
public:
    Kernel(KernelOwner& owner, std::uint64_t seed, bool logsEvents);

    Choices choices;
    Timeline timeline;
    const EventLog log;

    /// The thread is runnable, and the caller goes on. Throws `std::system_error`.
    std::shared_ptr<Thread> startThread(const std::shared_ptr<Process>& process, std::string name,
                                        std::move_only_function<void()> function);
    /// Those that have not ended, oldest first.
    [[nodiscard]] const std::vector<std::shared_ptr<Thread>>& threads() const noexcept { return threads_; }

    // For the thread that has the baton.

    /// Lets a little time pass.
    void step(Thread& self);
    /// May let other threads run first.
    void offerBaton(Thread& self);
    /// Returns after a wake-up for `key`, at `until`, or spuriously. `what` is shown as what the thread waits for.
    void block(Thread& self, const void* key, Clock::time_point until, const char* what);
    /// Returns after `length`, or once the thread's process is killed.
    void sleep(Thread& self, Duration length, const char* what);

    void wakeOne(const void* key);
    void wakeAll(const void* key);
    /// Ends the process's pause, and each `block` of its threads.
    void wakeProcess(Process& process);

    [[nodiscard]] std::uint64_t steps() const noexcept { return steps_; }
    /// From now on. After that many, the owner hears of an impasse.
    void allowSteps(std::uint64_t count) noexcept;
    /// Tells the owner of any real thread that a simulated one has started.
    void lookForForeignThreads();

    // For the watchdog, which is no simulated thread.

    [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock{mutex_}; }
    /// Gives the baton to the next thread, and releases the lock. A thread that has it now becomes Stuck.
    void takeBaton(std::unique_lock<std::mutex> lock);
    /// Makes sure that none of them goes on to use memory that the others free as they unwind.
    void freezeStuckThreads() noexcept;
    /// Without the mutex. Returns early, with true, if nobody has the baton any more.
    [[nodiscard]] bool awaitStandstill(Duration realTime) noexcept { return standstill_.tryAcquireFor(realTime); }

    /// Null if nobody has the baton.
    [[nodiscard]] Thread* running() const noexcept { return running_; }
    /// Grows whenever the baton could have moved.
    [[nodiscard]] std::uint64_t progress() const noexcept { return progress_; }
    [[nodiscard]] bool isOver() const noexcept { return isOver_; }
    /// Waits, for real, until the threads that have ended are gone.
    void reapThreads() noexcept;

private:
    friend class KernelEntry;
    class ThreadEnd;

    void enter(Thread& self);
    void leave(Thread& self) noexcept;
    void runThread(Thread& self, std::move_only_function<void()> function) noexcept;
    void endThread(Thread& self) noexcept;

    void wake(Thread& thread);
    /// The caller has become runnable or blocked. Returns when it has the baton again, and its process is not paused.
    void switchAway(Thread& self);
    /// Lets time jump if need be. Null if nobody is to have the baton.
    [[nodiscard]] Thread* chooseNext();
    /// Releases the mutex.
    void handBatonTo(Thread* next) noexcept;
    /// Takes the mutex.
    void awaitBaton(Thread& self) noexcept;

    KernelOwner& owner_;
    ThreadChooser chooser_;
    const Duration longestStep_;
    const double chanceOfDelay_; ///< At each offer of the baton, that the thread loses its CPU for a while.

    std::mutex mutex_;
    Thread* running_ = nullptr;
    std::vector<std::shared_ptr<Thread>> threads_;
    std::vector<std::shared_ptr<Thread>> unreaped_;
    std::uint64_t threadsStarted_ = 0;
    ThreadCensus census_;

    std::uint64_t steps_ = 0;
    std::uint64_t lastStepAllowed_ = 0;
    std::uint64_t progress_ = 0;
    bool isOver_ = false;
    RealSemaphore standstill_;
};

/// While it lives, the calling thread has the baton and the kernel's mutex. Simulated threads only, and never nested.
class KernelEntry : NonCopyable {
public:
    KernelEntry() { kernel.enter(thread); }
    ~KernelEntry() { kernel.leave(thread); }

    Thread& thread = *thisThread;
    Kernel& kernel = thread.kernel;
    Process& process = *thread.process;
};

} // namespace pinwheel::detail::sim
