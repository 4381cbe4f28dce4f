#include <pinwheel/core/task.hpp>

#include <pinwheel/core/detail/diag/unhandled.hpp>
#include <pinwheel/core/detail/sched/stop_policy.hpp>

namespace pinwheel::detail {

void TaskControl::start(std::unique_ptr<TaskControl> task, GroupId group) {
    Scheduler& scheduler = *thisScheduler;
    scheduler.reserveSlot(group);
    TaskControl& started = *task.release();
    started.group = group;
    started.activity = scheduler.activityOfNew(started.label_);
    thisStopPolicy->taskStarted(started);
    scheduler.enqueue(started);
}

void scheduleHere(std::unique_ptr<TaskControl> task, GroupId group) {
    requireReactor("schedule or oneshot");
    if (thisStopPolicy->allowsTicks()) TaskControl::start(std::move(task), group);
}

void TaskControl::run() noexcept {
    Scheduler& scheduler = *thisScheduler;
    scheduler.activities().beginInterval(activity);
    Tick next = Tick::Final;
    if (!dropped) {
        countInReactor<&ReactorStats::numTicks>();
        runGuarded(label_, [&] {
            const WaitSet::Round round{waitSet_};
            const Result<Tick> result = tick();
            if (!result) throw std::system_error{result.error()};
            next = *result;
        });
    }

    if (next == Tick::Final || !thisStopPolicy->allowsTicks()) {
        unlink(); // first, since the task's destructor may begin a stop, which visits the list of tasks
        scheduler.endTask(*this);
        runGuarded(label_, [this] { delete this; });
    } else if (next == Tick::WouldBlock && waitSet_.shouldSleep()) {
        scheduler.parkTask(*this);
    } else {
        scheduler.requeueTask(*this);
    }
}

} // namespace pinwheel::detail
