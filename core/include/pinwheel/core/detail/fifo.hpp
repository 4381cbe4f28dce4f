#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <vector>

namespace pinwheel::detail {

/// A queue that grows on demand and, unlike `std::deque`, then allocates no more.
template <std::move_constructible T>
class Fifo {
public:
    [[nodiscard]] bool empty() const noexcept { return head_ == tail_; }
    [[nodiscard]] std::size_t size() const noexcept { return tail_ - head_; }

    /// Makes room for `count` values in all.
    void reserve(std::size_t count) {
        while (capacity_ < count) grow();
    }

    /// If the push throws, the queue is as it was.
    void push(T&& value) {
        if (size() == capacity_) [[unlikely]]
            grow();
        at(tail_).emplace(std::move(value));
        ++tail_;
    }

    [[nodiscard]] T pop() {
        T value = std::move(*at(head_));
        at(head_).reset();
        ++head_;
        return value;
    }

private:
    [[nodiscard]] std::optional<T>& at(std::size_t position) noexcept { return slots_[position & (capacity_ - 1)]; }

    [[gnu::noinline]] void grow() {
        std::vector<std::optional<T>> larger(std::max<std::size_t>(capacity_ * 2, 1));
        for (std::size_t i = head_; i != tail_; ++i) larger[i & (larger.size() - 1)].emplace(std::move(*at(i)));
        slots_ = std::move(larger);
        capacity_ = slots_.size();
    }

    std::vector<std::optional<T>> slots_;
    std::size_t capacity_ = 0; ///< Zero or a power of two.
    std::size_t head_ = 0;
    std::size_t tail_ = 0;
};

} // namespace pinwheel::detail
