#include "loop/loop.hpp"

#include <pinwheel/core/detail/platform/threads.hpp>

#include <algorithm>
#include <ctime>

namespace pinwheel::detail {

using namespace std::chrono_literals;

thread_local constinit Loop* thisLoop = nullptr;

Loop::Loop(Reactor& reactor, Config config)
    : reactor_{reactor}, config_{std::move(config)}, liveStats_{std::make_shared<LiveStats>(config_.cycleCounter)},
      time_{*liveStats_}, slice_{time_.toCycles(20us)}, idlerInterval_{time_.toCycles(config_.idlerInterval)},
      epollIntervalWhileSpinning_{time_.toCycles(4us)}, spin_{time_.toCycles(config_.spinBeforeSleep)},
      scheduler_{config_, *liveStats_}, idlers_{scheduler_, time_} {
    if (config_.registerDefaultIdler) {
        inbox_ = std::make_shared<Inbox>();
        idlers_.add(*inbox_);
    }
    thisReactorSerial = registerReactor();
    thisScheduler = &scheduler_;
    thisLoop = this;
}

void Loop::finish() noexcept {
    idlers_.dropAllBut(inbox_.get()); // what they refer to may be gone by now
    do {
        requestStop();
        run();
    } while (inbox_ && !inbox_->closeIfEmpty());
}

Loop::~Loop() {
    lookUps_.abandonIfBusy();
    unregisterReactor(std::exchange(thisReactorSerial, ReactorSerial::None));
    thisScheduler = nullptr;
    thisLoop = nullptr;
}

void Loop::run() noexcept {
    const Duration timerSlack = platform().exchangeTimerSlack(1ns); // by default each sleep may run 50 us over
    detectExitOnThisThread();
    running_ = true;
    if (inbox_ && !stopping()) inbox_->accept(Inbox::Accepts::Work);
    time_.endStep();
    time_.charge(Phase::Busy);

    while (!stopping() || !windDown()) {
        const Cycles start = time_.stepStart();
        bool worked = pollWaitables();
        if (timersArePending()) worked |= serveTimers();
        worked |= runBatch();
        if (worked) {
            stayBusy();
            time_.countTurn(start);
        } else {
            idle();
        }
    }

    time_.endStep();
    time_.charge(Phase::Off);
    scheduler_.endStop();
    running_ = false;
    platform().exchangeTimerSlack(timerSlack);
}

bool Loop::pollWaitables() noexcept {
    if (!idlers_.pollWaitables()) return false;
    time_.charge(Phase::Busy);
    if (scheduler_.queue().empty()) time_.endStep(); // otherwise the batch that follows does
    return true;
}

bool Loop::timersArePending() noexcept {
    const TimerWheel& timers = scheduler_.timers();
    return !timers.empty() || timers.hasCollected() || deadlines_.holdsAny();
}

bool Loop::serveTimers() noexcept {
    const bool heldDeadlines = deadlines_.holdsAny();
    if (heldDeadlines) deadlines_.release();
    const bool fired = fireTimers();
    return heldDeadlines || fired;
}

bool Loop::collectTimers() noexcept {
    TimerWheel& timers = scheduler_.timers();
    if (timers.empty() || !timers.collectDue(scheduler_.now())) return false;
    deadlines_.timeHasPassed();
    return true;
}

bool Loop::fireTimers() noexcept {
    TimerWheel& timers = scheduler_.timers();
    if (!timers.hasCollected() && !collectTimers()) return false;
    time_.charge(Phase::Busy);
    do {
        liveStats_->timersFired.add(timers.fireCollected(timersPerTimeCheck));
    } while (timers.hasCollected() && !turnIsOverdue());
    if (scheduler_.queue().empty()) time_.endStep();
    return true;
}

bool Loop::runBatch() noexcept {
    if (scheduler_.queue().empty()) return false;
    time_.charge(Phase::Busy);
    const auto runs = static_cast<Cycles>(scheduler_.runBatch(batch_));
    // The next batch is sized to fill one slice, so slow fibers come back to the loop sooner.
    const Cycles took = time_.endStep();
    batch_ =
        took > slice_ ? static_cast<int>(std::max<Cycles>(runs * slice_ / took, 1)) : std::min(batch_ * 2, maxBatch);
    return true;
}

void Loop::stayBusy() noexcept {
    spin_.workFound(time_.stepStart());
    if (idlers_.sinceCallbacksRan() >= idlerInterval_) idlers_.runCallbacks(Duration::zero(), Phase::Busy);
}

void Loop::idle() noexcept {
    if (idlers_.takeVeto() || skipToNearestTimer()) return;
    if (idlers_.callbackCount() > 1) {
        const Cycles start = time_.stepStart();
        if (!idlers_.runCallbacks(Duration::zero(), Phase::Spin)) time_.countTurn(start);
    } else if (idlers_.epoll() != nullptr && spin_.shouldSpin(time_.stepStart())) {
        spinOnce();
    } else {
        sleep();
    }
}

void Loop::spinOnce() noexcept {
    time_.charge(Phase::Spin);
    // Reading the counter takes longer than the rest of an empty turn, and a message that comes meanwhile must wait.
    if (++spinTurns_ % spinTurnsPerMark != 0) return;
    time_.endStep();
    if (idlers_.sinceCallbacksRan() >= epollIntervalWhileSpinning_) idlers_.runCallbacks(Duration::zero(), Phase::Spin);
}

void Loop::sleep() noexcept {
    const Clock::time_point until = scheduler_.timers().nearest();
    const bool forEver = until == Clock::time_point::max();
    const Duration timeout = forEver ? Duration::max() : std::max(until - scheduler_.now(), Duration::zero());
    if (timeout == Duration::zero()) {
        idlers_.runCallbacks(timeout, Phase::Spin);
        return;
    }

    liveStats_->sleeps.add();
    if (idlers_.callbackCount() == 1) {
        if (!idlers_.runCallbacks(timeout, Phase::Sleep)) return; // it had work instead
    } else {
        if (forEver) misuse("the reactor", "would sleep for ever: it has no idler, no timer and nothing to run");
        time_.charge(Phase::Sleep);
        platform().sleep(timeout);
        time_.endStep();
    }
    if (forEver || scheduler_.now() < until) liveStats_->wakeups.add();
    time_.charge(Phase::Busy); // a guess, which an empty turn corrects
}

bool Loop::skipToNearestTimer() noexcept {
    ManualClock* clock = config_.clock;
    if (clock == nullptr || clock->mode() != ManualClock::Mode::SkipWhenIdle) return false;
    if (scheduler_.timers().empty() || scheduler_.hasWorkElsewhere()) return false;

    idlers_.runCallbacks(Duration::zero(), Phase::Spin); // I/O that is ready comes before the future does
    const bool foundWork = idlers_.takeVeto() || !scheduler_.queue().empty();
    if (!foundWork && !scheduler_.timers().empty()) clock->advance(scheduler_.timers().nearest() - clock->now());
    return true;
}

void Loop::requestStop() noexcept {
    if (stopping()) return;
    if (inbox_) inbox_->accept(Inbox::Accepts::WakeUps);
    idlers_.vetoSleep();
    scheduler_.beginStop();
    if (partner_ != nullptr) partner_->stopBegan();
}

bool Loop::windDown() noexcept {
    // The fibers that clean-up starts are spared, but only until all clean-up has ended.
    if (!scheduler_.anyFiberCleansUp()) scheduler_.cancelAll();

    if (!scheduler_.fibers().empty() || !scheduler_.queue().empty() || (inbox_ && !inbox_->empty())) return false;
    return partner_ == nullptr || partner_->mayExit();
}

} // namespace pinwheel::detail
