#pragma once

#include "support.hpp"

#include <pinwheel/shard.hpp>

namespace pinwheel::test {

/// Works on a machine of any size, and logs no stall however slow that is.
[[nodiscard]] inline RuntimeOptions unpinned(unsigned shards, std::optional<unsigned> ringCapacity = {}) {
    return {.shards = shards, .pin = false, .ringCapacity = ringCapacity, .stalls = {.threshold = {}}};
}

template <std::invocable F>
void onShards(unsigned shards, F body) {
    Runtime{unpinned(shards)}.run(body);
}

} // namespace pinwheel::test
