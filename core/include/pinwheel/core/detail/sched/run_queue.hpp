#pragma once

#include <pinwheel/core/detail/list.hpp>

#include <cstddef>
#include <vector>

namespace pinwheel::detail {

/// What can be in the run queue: a fiber or a tick task.
struct Runnable {
    bool isFiber = false;
    bool parked = false; ///< Neither running nor queued, so a wake-up must queue it.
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
    [[nodiscard]] bool empty() const noexcept { return head_ == tail_; }
    [[nodiscard]] std::size_t size() const noexcept { return tail_ - head_; }

    /// What is `index` places from the front.
    [[nodiscard]] Runnable& operator[](std::size_t index) const noexcept { return *slots_[(head_ + index) & mask_]; }

    /// Each runnable holds one reservation for all its life, so `push` can never fail.
    void reserveSlot() {
        if (reserved_ > mask_) [[unlikely]]
            grow();
        ++reserved_;
    }
    void releaseSlot() noexcept { --reserved_; }

    void push(Runnable& runnable) noexcept {
        slots_[tail_ & mask_] = &runnable;
        ++tail_;
    }

    Runnable& pop() noexcept {
        Runnable& front = (*this)[0];
        ++head_;
        return front;
    }

private:
    void grow();

    std::size_t head_ = 0;
    std::size_t tail_ = 0;
    std::size_t mask_ = 63;
    std::vector<Runnable*> slots_ = std::vector<Runnable*>(mask_ + 1);
    std::size_t reserved_ = 0;
};

} // namespace pinwheel::detail
