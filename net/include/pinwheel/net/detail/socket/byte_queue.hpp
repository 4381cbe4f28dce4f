#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace pinwheel::detail {

/// Parsers need their input in one piece, and idle connections should hold no memory. This is a queue of contiguous
/// bytes that takes memory only when it is used, and can give that memory to its thread's other queues when it is
/// empty.
class ByteQueue {
public:
    static constexpr std::size_t blockSize = std::size_t{32} * 1024;

    ByteQueue() = default;
    ByteQueue(ByteQueue&& other) noexcept { swap(other); }
    ByteQueue& operator=(ByteQueue other) noexcept {
        swap(other);
        return *this;
    }
    void swap(ByteQueue& other) noexcept {
        std::swap(memory_, other.memory_);
        std::swap(capacity_, other.capacity_);
        std::swap(begin_, other.begin_);
        std::swap(end_, other.end_);
    }

    [[nodiscard]] std::size_t size() const noexcept { return end_ - begin_; }
    [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }
    [[nodiscard]] std::string_view view() const noexcept { return {memory_.get() + begin_, size()}; }
    /// The bytes stay where they are until the next `room`, `append` or `releaseIfEmpty`.
    void consume(std::size_t count) noexcept {
        begin_ += count;
        if (!empty()) return;
        begin_ = 0;
        end_ = 0;
    }

    /// At least `least` bytes at the back, of which `commit` then adds some.
    [[nodiscard]] std::span<char> room(std::size_t least) {
        if (capacity_ - end_ < least) makeRoom(least);
        return {memory_.get() + end_, capacity_ - end_};
    }
    void commit(std::size_t count) noexcept { end_ += count; }
    void append(std::string_view bytes) {
        const std::span<char> target = room(bytes.size());
        bytes.copy(target.data(), bytes.size());
        commit(bytes.size());
    }

    /// Gives up the memory of an empty queue.
    void releaseIfEmpty() noexcept {
        if (memory_ && empty()) release();
    }

private:
    void makeRoom(std::size_t least);
    void release() noexcept;

    std::unique_ptr<char[]> memory_;
    std::size_t capacity_ = 0;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
};

} // namespace pinwheel::detail
