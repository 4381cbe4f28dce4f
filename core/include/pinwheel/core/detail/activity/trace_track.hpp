#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/detail/diag/statistic.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>

#include <array>
#include <atomic>
#include <concepts>
#include <cstdint>
#include <memory>
#include <vector>

namespace pinwheel::detail {

/// One moment of a reactor's timeline. An event only says what changed, so spans cannot overlap or lose an end.
struct TraceEvent {
    enum class Kind : std::uint8_t {
        ActivityEnded, ///< The value is the ActivityId that has had the busy time since the last such event.
        PhaseBegan,    ///< The value is a Phase. The time may lie in the past, and then corrects earlier events.
        FlowBegan,     ///< Something has left for another reactor. The value names it, until it has arrived.
        FlowEnded,     ///< It has arrived.
    };

    Cycles time;
    Kind kind : 8;
    std::uint64_t value : 56;
};

/// The memory of one recording. Its tracks take it block by block, so a busy reactor can use what an idle one leaves.
/// Any thread.
class TraceMemory : NonCopyable {
public:
    static constexpr std::size_t eventsPerBlock = 1024;
    struct Block {
        std::array<TraceEvent, eventsPerBlock> events{};
        const Block* next = nullptr; ///< Of the same track.
    };

    /// Touches all the memory, so that no reactor takes a page fault for it. That is slow, so a fiber may yield in it.
    explicit TraceMemory(std::size_t blocks);

    /// Null once there are no more.
    [[nodiscard]] Block* take() noexcept {
        const std::size_t index = taken_.fetch_add(1, std::memory_order_relaxed);
        return index < blocks_.size() ? &blocks_[index] : nullptr;
    }

private:
    std::vector<Block> blocks_;
    std::atomic<std::size_t> taken_ = 0;
};

/// One reactor's events, in order. When the memory is used up, later events are only counted. The reactor's thread
/// appends, and any thread reads, even while the reactor is stuck.
class alignas(64) TraceTrack : NonCopyable {
public:
    /// The memory must have a block left.
    explicit TraceTrack(std::shared_ptr<TraceMemory> memory) noexcept
        : memory_{std::move(memory)}, first_{memory_->take()}, last_{first_} {}

    void append(TraceEvent::Kind kind, Cycles time, std::uint64_t value) noexcept {
        if (usedOfLast_ == last_->events.size()) [[unlikely]] {
            const bool hasRoom = extend();
            if (!hasRoom) return;
        }
        last_->events[usedOfLast_] = {time, kind, value & valueMask};
        ++usedOfLast_;
        size_.store(size_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_acquire); }
    [[nodiscard]] std::uint64_t dropped() const noexcept { return dropped_.get(); }

    /// Shows `visit` the first `count` events, which is no more than `size` has given.
    template <std::invocable<const TraceEvent&> F>
    void forEach(std::size_t count, F visit) const {
        const TraceMemory::Block* block = first_;
        for (std::size_t number = 0; number < count; ++number) {
            const std::size_t index = number % block->events.size();
            if (index == 0 && number != 0) block = block->next;
            visit(block->events[index]);
        }
    }

private:
    static constexpr std::uint64_t valueMask = (std::uint64_t{1} << 56U) - 1;

    /// Takes another block, or counts an event as dropped.
    [[nodiscard]] bool extend() noexcept;

    std::shared_ptr<TraceMemory> memory_;
    TraceMemory::Block* first_;
    TraceMemory::Block* last_;
    std::size_t usedOfLast_ = 0;
    std::atomic<std::size_t> size_ = 0; ///< Released by `append`, with the event and the link to its block.
    RelaxedCounter dropped_;
};

} // namespace pinwheel::detail
