#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/time/timer_wheel.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace pinwheel::detail {

class Timers;

struct Stack {
    std::byte* top;     ///< One past the highest usable byte; the same each time that this stack is used.
    std::size_t number; ///< Its place in the pool.
};

/// Guarded fiber stacks. The kernel limits a process's mappings, so the stacks are carved from slabs, and a million of
/// them need only a few.
///
/// A free stack is *warm*, *surplus* or *cold*. Up to `Config::cachedStacks` are warm, and keep their memory for good.
/// The others are surplus, and keep theirs in case the burst that needed them repeats. A release reads no clock.
/// Instead, once a second, as many turn cold as that whole second had no use for. The timer for that is armed only
/// while there is a surplus.
///
/// An address once handed out stays readable, as zeroes if its memory was given back, until the pool is destroyed.
/// So a stale `FiberHandle` can still read its fiber's id, and find that the fiber has ended.
class StackPool final : TimerNode {
public:
    StackPool(const Config& config, Timers& timers);
    ~StackPool();

    /// Throws `std::system_error` if the kernel gives no memory or no guard.
    [[nodiscard]] Stack acquire();

    /// Whether a stack is at hand, which `acquireWarm` gives.
    [[nodiscard]] bool hasWarm() const noexcept { return !warm_.empty(); }
    [[nodiscard]] Stack acquireWarm() noexcept {
        const Stack stack = warm_.back();
        warm_.pop_back();
        return stack;
    }

    /// The stack stays intact until the pool's next call, so a fiber can release the one that it runs on.
    void release(Stack stack) noexcept {
        if (warm_.size() == warm_.capacity()) [[unlikely]] {
            releaseAsSurplus(stack);
        } else {
            warm_.push_back(stack);
        }
    }
    /// As `release`, even if there is room for another warm stack.
    [[gnu::noinline]] void releaseAsSurplus(Stack stack) noexcept;
    /// Gives the memory of all surplus stacks back now. No fiber may be running on one.
    void evictSurplus() noexcept;

    [[nodiscard]] std::byte* bottomOf(Stack stack) const noexcept {
        return stack.top + bytesAboveTop(stack.number) - stackSize_;
    }
    [[nodiscard]] std::span<const std::byte> guardOf(Stack stack) const noexcept {
        return {bottomOf(stack) - guardSize_, guardSize_};
    }
    [[nodiscard]] std::size_t stackSize() const noexcept { return stackSize_; }

private:
    static constexpr std::uint32_t stacksPerSlab = 64;

    /// Each mask has one bit for each stack.
    struct Slab {
        std::byte* memory;
        std::uint64_t cold = ~std::uint64_t{0}; ///< Free, and holding no memory.
        std::uint64_t guarded = 0;
    };

    /// Stack tops at one offset in their pages would all compete for the same cache sets, so each has its own offset.
    [[nodiscard]] static std::size_t bytesAboveTop(std::size_t number) noexcept { return number * 5 % 32 * 64; }
    [[nodiscard]] std::size_t stride() const noexcept { return guardSize_ + stackSize_; }
    [[nodiscard]] std::size_t slabSize() const noexcept { return stride() * stacksPerSlab; }

    [[nodiscard]] Stack stackAt(std::size_t number) const noexcept;

    [[nodiscard]] Stack acquireSurplus() noexcept;
    [[nodiscard]] Stack acquireCold();
    void addSlab();
    void installGuard(std::byte* guard) const;
    void beginSecond() noexcept;
    /// Evicts some of the surplus that the second had no use for.
    void expire() noexcept override;
    /// Evicts the newest surplus stacks for as long as they are of one slab, up to `most`, and gives the count.
    [[nodiscard]] std::size_t evictFromOneSlab(std::size_t most) noexcept;
    /// `stacks` has a bit for each that has just turned cold.
    void giveMemoryBack(Slab& slab, std::uint64_t stacks) noexcept;

    std::vector<Stack> warm_; ///< The capacity is the limit.
    /// Their numbers, newest last. There is room for every stack, so that a release needs no memory.
    std::vector<std::uint32_t> surplus_;
    std::size_t unusedSurplus_ = 0; ///< The least that the surplus has been in the present second.
    Timers& timers_;
    std::size_t stackSize_;
    std::size_t guardSize_;
    bool useGuardRegions_;
    std::vector<Slab> slabs_;
    std::vector<std::uint32_t> slabsWithRoom_;
    std::vector<unsigned> valgrindIds_;
};

} // namespace pinwheel::detail
