#include "loop/idler_registry.hpp"

#include <map>
#include <mutex>

namespace pinwheel::detail {
namespace {

/// Not among the ids handed out, and not that of a default-made IdlerId.
constexpr IdlerId epollIdlerId{~std::uint64_t{0}};

constexpr int eventsThatShowLoad = 16;
constexpr Label epollLabel{WorkKind::Idler, "epoll"};

const Label& labelOfIdler(const WaitableIdler& idler) {
    static std::mutex mutex;
    static auto* const labels = new std::map<const std::type_info*, Label>;
    const std::lock_guard lock{mutex};
    return labels->try_emplace(&typeid(idler), Label{WorkKind::Idler, nullptr, &typeid(idler)}).first->second;
}

} // namespace

Idlers::Idlers(Scheduler& scheduler, StepTimer& time) : scheduler_{scheduler}, time_{time} {
    if (!scheduler.config().registerDefaultIdler) return;
    epoll_.emplace(scheduler.config().useEpollPwait2);
    callbacks_.add({{epollIdlerId, epollLabel}, [this](Duration timeout) { return waitInEpoll(timeout); }});
}

IdlerId Idlers::add(IdleCallback callback, const Label& label) {
    const IdlerId id{++lastId_};
    callbacks_.add({{id, label}, std::move(callback)});
    vetoSleep();
    return id;
}

IdlerId Idlers::add(WaitableIdler& idler) {
    const int fd = idler.fd();
    const Result<void> watched = epoll_ ? epoll_->addWakeUp(fd) : failure(Error::NoEpollIdler);
    if (!watched)
        throw std::system_error{watched.error(), "cannot register an idler on descriptor " + std::to_string(fd)};
    const IdlerId id{++lastId_};
    try {
        waitables_.add({{id, labelOfIdler(idler)}, &idler, nullptr, fd});
    } catch (...) {
        epoll_->remove(fd);
        throw;
    }
    vetoSleep();
    return id;
}

IdlerId Idlers::add(QueueIdler& idler) {
    const IdlerId id = add(static_cast<WaitableIdler&>(idler));
    waitables_.find(id)->queue = &idler;
    return id;
}

void Idlers::remove(IdlerId id) noexcept {
    if (CallbackEntry* callback = callbacks_.find(id)) callbacks_.remove(*callback);
    if (WaitableEntry* waitable = waitables_.find(id)) {
        epoll()->remove(waitable->fd);
        waitables_.remove(*waitable);
    }
}

void Idlers::dropAllBut(const WaitableIdler* kept) noexcept {
    waitables_.forEach([&](WaitableEntry& entry) {
        if (entry.idler != kept) remove(entry.id);
    });
    callbacks_.forEach([&](CallbackEntry& entry) {
        if (entry.id != epollIdlerId) callbacks_.remove(entry);
    });
}

template <std::invocable F>
void Idlers::call(IdlerEntry& entry, F function) noexcept {
    if (!runGuarded(scheduler_, entry.label, function)) remove(entry.id);
}

bool Idlers::pollWaitables() noexcept {
    bool worked = false;
    waitables_.forEach(
        [&](WaitableEntry& entry) { call(entry, [&] { worked |= entry.idler->poll() == Poll::Worked; }); });
    return worked;
}

bool Idlers::runCallbacks(Duration timeout, Phase idlePhase) noexcept {
    bool allIdle = true;
    callbacks_.forEach([&](CallbackEntry& entry) {
        // Until it returns, a call reads as the last one answered. The answer then corrects that. A sleep in epoll is
        // known to be idle.
        const bool willSleep = entry.id == epollIdlerId && idlePhase == Phase::Sleep;
        time_.charge(entry.lastWasIdle || willSleep ? idlePhase : Phase::Busy);
        bool idle = false;
        call(entry, [&] { idle = entry.callback(timeout); });
        entry.lastWasIdle = idle;
        allIdle &= idle;
        time_.charge(idle ? idlePhase : Phase::Busy);
        time_.endStep();
    });
    callbacksRanAt_ = time_.stepStart();
    return allIdle;
}

void Idlers::takeInArrivals() noexcept {
    if (epoll_ && epoll_->fetchAll().wakeUp) vetoSleep();
    callbacks_.forEach([&](CallbackEntry& entry) {
        if (entry.id != epollIdlerId) call(entry, [&] { (void)entry.callback(Duration::zero()); });
    });
    (void)pollWaitables();
}

void Idlers::recordBacklog() noexcept {
    waitables_.forEach([](WaitableEntry& entry) {
        if (entry.queue != nullptr) entry.queue->recordBacklog();
    });
}

bool Idlers::backlogRemains() noexcept {
    bool any = false;
    waitables_.forEach([&](WaitableEntry& entry) { any |= entry.queue != nullptr && entry.queue->backlogRemains(); });
    return any;
}

/// Gives the number of sources that have become ready.
int Idlers::pollEpoll() noexcept {
    const SourcePoller::Found found = epoll()->wait(Duration::zero());
    if (found.wakeUp) vetoSleep(); // its edge is used up, and its idler has yet to be polled
    return found.sources;
}

bool Idlers::waitInEpoll(Duration timeout) noexcept {
    // Under load the events are there already, and fetching them is work. A blocking call would book that as sleep.
    if (timeout == Duration::zero() || lastEventCount_ >= eventsThatShowLoad) {
        lastEventCount_ = pollEpoll();
        if (lastEventCount_ != 0 || timeout == Duration::zero()) return lastEventCount_ == 0;
    }
    const bool sleeps = prepareToSleep();
    if (sleeps) lastEventCount_ = epoll()->wait(timeout).sources;
    waitables_.forEach([&](WaitableEntry& entry) {
        if (std::exchange(entry.expectsWoke, false)) call(entry, [&] { entry.idler->woke(); });
    });
    return sleeps;
}

bool Idlers::prepareToSleep() noexcept {
    const Clock::time_point nearestTimer = scheduler_.timers().nearest();
    waitables_.forEach([&](WaitableEntry& entry) {
        if (!vetoed_) call(entry, [&] { entry.expectsWoke = entry.idler->prepareToSleep(); });
        if (!entry.expectsWoke) vetoSleep();
    });
    // That was users' code, which may itself have woken a fiber or armed a timer.
    return !vetoed_ && scheduler_.queue().empty() && scheduler_.timers().nearest() >= nearestTimer;
}

} // namespace pinwheel::detail
