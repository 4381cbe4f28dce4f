#include "time/deadline_gate.hpp"

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

void DeadlineTimer::expire() noexcept { thisReactor->deadlines.add(*this); }

void DeadlineGate::add(DeadlineTimer& timer) noexcept {
    awaitingNextBacklog_.push_back(timer); // first, since what the idlers find may destroy the timer
    if (!hasPolled_) pollEveryIdler();
    hasPolled_ = true;
    release();
}

void DeadlineGate::release() noexcept {
    while (holdsAny() && !backlogRemains()) {
        awaitingBacklog_.clear_and_dispose([](DeadlineTimer* timer) { timer->timeOut(); });
        if (awaitingNextBacklog_.empty()) return;
        awaitingBacklog_.swap(awaitingNextBacklog_);
        recordBacklog();
    }
}

void DeadlineGate::pollEveryIdler() noexcept {
    steps_.claimForPoll();
    if (epollIdler_) epollIdler_->fetchAll();
    idlers_.callbacks().forEach([&](CallbackEntry& entry) {
        if (entry.id != epollIdlerId) idlers_.callGuarded(entry, [&] { entry.callback(Duration::zero()); });
    });
    idlers_.pollWaitables();
}

void DeadlineGate::recordBacklog() noexcept {
    idlers_.waitables().forEach([](WaitableEntry& entry) {
        if (entry.queue != nullptr) entry.queue->recordBacklog();
    });
    idlersHaveBacklog_ = true;
}

bool DeadlineGate::backlogRemains() noexcept {
    if (idlersHaveBacklog_) {
        if (backlogOfIdlersRemains()) return true;
        idlersHaveBacklog_ = false;
        deferred_.recordBacklog(); // only now, since an idler may serve its backlog by deferring it
    }
    return deferred_.backlogRemains();
}

bool DeadlineGate::backlogOfIdlersRemains() noexcept {
    bool remains = false;
    idlers_.waitables().forEach([&](WaitableEntry& entry) {
        if (entry.queue != nullptr && entry.queue->backlogRemains()) remains = true;
    });
    return remains;
}

} // namespace pinwheel::detail
