#pragma once

#include <cstddef>
#include <vector>

namespace pinwheel::detail {

/// What can be in the run queue: a fiber or a tick task.
struct Runnable {
    bool isFiber = false;
    bool parked = false; ///< Neither running nor queued, so a wake-up must queue it.
};

/// First in, first out. An array rather than a list, so that the scheduler can prefetch what will run soon.
class RunQueue {
public:
    [[nodiscard]] bool empty() const noexcept { return head_ == tail_; }
    [[nodiscard]] std::size_t size() const noexcept { return tail_ - head_; }

    /// What is `index` places from the front.
    [[nodiscard]] Runnable& operator[](std::size_t index) const noexcept { return *slots_[(head_ + index) & mask_]; }

    /// Makes room for one more runnable in the world, so that `push` can never fail.
    void admit() {
        if (admitted_ > mask_) [[unlikely]]
            grow();
        ++admitted_;
    }
    void dismiss() noexcept { --admitted_; }

    void push(Runnable& runnable) noexcept { slots_[tail_++ & mask_] = &runnable; }
    Runnable& pop() noexcept { return *slots_[head_++ & mask_]; }

private:
    void grow();

    std::size_t head_ = 0;
    std::size_t tail_ = 0;
    std::size_t mask_ = 63;
    std::vector<Runnable*> slots_ = std::vector<Runnable*>(mask_ + 1);
    std::size_t admitted_ = 0;
};

} // namespace pinwheel::detail
