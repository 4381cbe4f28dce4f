#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/utilization.hpp>

#include <cstdint>

namespace pinwheel::detail {

/// The live values of one shard's `shardStatistics`. Only that shard writes them, so they have their own cache lines.
struct alignas(64) ShardCounters : Counters<shardStatistics> {};

/// Shards only.
[[nodiscard]] ShardCounters& countersOfThisShard() noexcept;

/// The live value of one of the calling shard's statistics. The reference is valid for as long as the shard runs, so a
/// hot path can keep it. Never waits; shards only.
///
///     shardCounter<&ShardUtilization::messagesOut>().add();
template <std::uint64_t ShardUtilization::* Field>
[[nodiscard]] RelaxedCounter& shardCounter() noexcept {
    return countersOfThisShard().of<Field>();
}

} // namespace pinwheel::detail
