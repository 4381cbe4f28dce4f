#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/observe/load.hpp>

#include <array>
#include <atomic>

namespace pinwheel::detail {

/// The foreground groups of one runtime, by which a shard's time is divided into a LoadReading. Any thread.
class Foreground : NonCopyable {
public:
    void mark(GroupId group) noexcept { isMarked_[indexOf(group)].store(true, std::memory_order_relaxed); }

    [[nodiscard]] LoadReading read(const LiveStats& shard) const noexcept;

private:
    [[nodiscard]] bool has(GroupId group) const noexcept {
        return isMarked_[indexOf(group)].load(std::memory_order_relaxed);
    }
    /// Those of the foreground group that has the most. Zero if none is marked.
    [[nodiscard]] unsigned shares() const noexcept;

    std::array<std::atomic<bool>, maxGroups> isMarked_{}; ///< They order nothing.
};

} // namespace pinwheel::detail
