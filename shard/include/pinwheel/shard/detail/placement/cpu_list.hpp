#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

inline constexpr unsigned maxCpus = 8192; // Linux's own limit
inline constexpr unsigned maxShards = 4096;

/// Reads a list such as "0-3, 8", keeping its order, which hwloc's bitmaps would lose. Throws `std::invalid_argument`
/// with a message that begins with `setting`.
[[nodiscard]] std::vector<unsigned> parseCpuList(std::string_view text, std::string_view setting);

/// The inverse of `parseCpuList`. It writes consecutive numbers as a range.
[[nodiscard]] std::string formatCpuList(std::span<const unsigned> cpus);

} // namespace pinwheel::detail
