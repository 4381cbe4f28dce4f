#pragma once

#include <pinwheel/shard/this_shard.hpp>

#include <cstdint>

namespace pinwheel {

/// The one of `shards` shards that owns a key with this hash. The spread is even, also for a poor hash such as an
/// integer's own value, and the result is the same in every process and release. Never waits; any thread.
[[nodiscard]] constexpr unsigned shardOf(std::uint64_t hash, unsigned shards) noexcept {
    // A shard's own hash table needs all values of the hash's low bits, so the shard comes from the high bits of a mix.
    constexpr std::uint64_t goldenRatio = 0x9e3779b97f4a7c15;
    hash = (hash ^ (hash >> 32U)) * goldenRatio;
    hash = (hash ^ (hash >> 29U)) * goldenRatio;
    return static_cast<unsigned>(((hash >> 32U) * shards) >> 32U);
}

/// As above, for the shards of the calling shard's runtime. Never waits; shards only.
[[nodiscard]] inline unsigned shardOf(std::uint64_t hash) noexcept { return shardOf(hash, shardCount()); }

} // namespace pinwheel
