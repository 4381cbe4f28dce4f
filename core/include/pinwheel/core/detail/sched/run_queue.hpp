#pragma once

#include <pinwheel/core/detail/activity/activity_id.hpp>
#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/detail/sched/delay_sampler.hpp>
#include <pinwheel/core/detail/sched/group_id.hpp>

#include <cstddef>
#include <vector>

namespace pinwheel::detail {

/// What can be in the run queue: a fiber or a tick task.
struct Runnable {
    TimedWait timedWait = {};
    bool isFiber = false;
    bool parked = false; ///< Neither running nor queued, so a wake-up must queue it.
    /// Another fiber may switch straight to it. False for a task, and if the loop must time its wait or its run.
    bool takesDirectSwitch = false;
    GroupId group = GroupId::Main;
    ActivityId activity = ActivityId::Loop;
};

/// A tick task, as the scheduler and the stop policy see it. The loop runs it on the thread's own stack.
class RunnableTask : public Runnable, public Link {
public:
    bool dropped = false; ///< A stop has denied the task another tick, so it runs only to destroy itself.

    virtual void run() noexcept = 0;

protected:
    ~RunnableTask() = default;
};

/// First in, first out. The scheduler prefetches what will run soon, so this is an array and not a list.
class RunQueue {
public:
    /// `sampleGap` is DelaySampler's.
    explicit RunQueue(Cycles sampleGap) : sampler_{sampleGap} {}

    [[nodiscard]] bool empty() const noexcept { return head_ == tail_; }
    [[nodiscard]] std::size_t size() const noexcept { return tail_ - head_; }

    /// What is `index` places from the front.
    [[nodiscard]] Runnable& operator[](std::size_t index) const noexcept { return *slots_[(head_ + index) & mask_]; }

    /// Each runnable holds one reservation for all its life, so `push` can never fail.
    void reserveSlot() {
        if (!hasFreeSlot()) [[unlikely]]
            grow();
        ++reserved_;
    }
    [[nodiscard]] bool hasFreeSlot() const noexcept { return reserved_ <= mask_; }
    void releaseSlot() noexcept { --reserved_; }
    [[nodiscard]] std::size_t slotsReserved() const noexcept { return reserved_; }

    void push(Runnable& runnable) noexcept {
        slots_[tail_ & mask_] = &runnable;
        ++tail_;
    }

    Runnable& pop() noexcept {
        Runnable& front = (*this)[0];
        ++head_;
        return front;
    }

    /// After each push. If it is true, `timeLastPush` must follow.
    [[nodiscard]] bool lastPushMustBeTimed() const noexcept { return sampler_.isDue(tail_); }
    void timeLastPush(Cycles time, Cycles waitingSince) noexcept {
        Runnable& last = (*this)[size() - 1];
        last.timedWait = TimedWait{waitingSince, sampler_.takeSample(time)};
        last.takesDirectSwitch = false;
    }
    void restartSamplingIfStale(Cycles time) noexcept { sampler_.restartIfStale(tail_, time); }

private:
    void grow();

    std::size_t head_ = 0;
    std::size_t tail_ = 0;
    std::size_t mask_ = 63;
    std::vector<Runnable*> slots_ = std::vector<Runnable*>(mask_ + 1);
    std::size_t reserved_ = 0;
    DelaySampler sampler_;
};

} // namespace pinwheel::detail
