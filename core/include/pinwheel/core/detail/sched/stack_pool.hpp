#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace pinwheel::detail {

struct Stack {
    std::byte* top;     ///< One past the highest usable byte; the same each time that this stack is used.
    std::size_t number; ///< Its place in the pool.
};

/// Guarded fiber stacks. The kernel limits a process's mappings, so the stacks are carved from slabs, and a million of
/// them need only a few.
///
/// An address once handed out stays readable, as zeroes if its memory was given back, until the pool is destroyed.
/// So a stale `FiberHandle` can still read its fiber's id, and find that the fiber has ended.
class StackPool : NonCopyable {
public:
    explicit StackPool(const Config& config);
    ~StackPool();

    /// Throws `std::system_error` if the kernel gives no memory or no guard.
    [[nodiscard]] Stack acquire() { return hasWarm() ? acquireWarm() : acquireCold(); }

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
            evictInFavourOf(stack);
        } else {
            warm_.push_back(stack);
        }
    }

    [[nodiscard]] std::byte* bottomOf(Stack stack) const noexcept {
        return stack.top + staggerOf(stack.number) - stackSize_;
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
    [[nodiscard]] static std::size_t staggerOf(std::size_t number) noexcept { return number * 5 % 32 * 64; }
    [[nodiscard]] std::size_t stride() const noexcept { return guardSize_ + stackSize_; }
    [[nodiscard]] std::size_t slabSize() const noexcept { return stride() * stacksPerSlab; }

    [[nodiscard]] Stack acquireCold();
    void addSlab();
    void installGuard(std::byte* guard) const;
    [[gnu::noinline]] void evictInFavourOf(Stack stack) noexcept;
    void evict() noexcept;

    std::vector<Stack> warm_; ///< Free, and still holding their memory. The capacity is the limit.
    std::size_t stackSize_;
    std::size_t guardSize_;
    bool useGuardRegions_;
    std::vector<Slab> slabs_;
    std::vector<std::uint32_t> slabsWithRoom_;
    std::vector<unsigned> valgrindIds_;
};

} // namespace pinwheel::detail
