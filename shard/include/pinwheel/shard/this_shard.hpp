#pragma once

namespace pinwheel {

/// The calling shard's number, from 0. Never waits; shards only.
[[nodiscard]] unsigned thisShard() noexcept;

/// How many shards the calling shard's runtime has. Never waits; shards only.
[[nodiscard]] unsigned shardCount() noexcept;

/// Whether the calling thread is a shard. Never waits; any thread.
[[nodiscard]] bool onShard() noexcept;

} // namespace pinwheel
