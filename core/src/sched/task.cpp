#include <pinwheel/core/task.hpp>

namespace pinwheel::detail {

void TaskControl::start(std::unique_ptr<TaskControl> task) {
    thisScheduler->addJob(*task);
    (void)task.release();
}

void scheduleHere(std::unique_ptr<TaskControl> task) {
    if (!schedulerFor("schedule or oneshot").stopping()) TaskControl::start(std::move(task));
}

void TaskControl::run() noexcept {
    Scheduler& scheduler = *thisScheduler;
    Tick next = Tick::Final;
    if (!dropped) {
        scheduler.liveStats().ticks.add();
        runGuarded(scheduler, label_, [&] {
            const WaitSet::Round round{watch_};
            const Result<Tick> result = tick();
            if (!result) throw std::system_error{result.error()};
            next = *result;
        });
    }

    if (next == Tick::Final || scheduler.stopping()) {
        scheduler.removeJob(*this);
        runGuarded(scheduler, label_, [this] { delete this; });
    } else if (next == Tick::WouldBlock && watch_.shouldSleep()) {
        parked = true;
        scheduler.liveStats().awakeTasks.subtract();
    } else {
        scheduler.queue().push(*this);
    }
}

} // namespace pinwheel::detail
