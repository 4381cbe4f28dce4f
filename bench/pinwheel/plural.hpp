#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace pinwheel::cli {

/// Such as "1 shard" or "2 shards".
[[nodiscard]] inline std::string formatCount(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace pinwheel::cli
