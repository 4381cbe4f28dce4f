#pragma once

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace pinwheel::cli {

using Json = nlohmann::ordered_json;

/// The figures that are shares of a shard's time, in the order of a table's columns.
inline constexpr std::array ratioKeys{"busy", "idle", "spin", "sleep", "steal"};

enum class Colours : std::uint8_t { Off, On };

/// On if stdout is a terminal, and `NO_COLOR` is not set.
[[nodiscard]] Colours coloursForStdout();

/// A row with a bar for each shard, and one for the total, from a window in the shape of `toJson`.
[[nodiscard]] std::string utilizationTable(const Json& window, Colours colours);
/// A row with a bar for each of `servers`, and one for their `total`.
[[nodiscard]] std::string fleetTable(const Json& fleet, Colours colours);
/// A bar for each shard, short enough for all to fit in `columns` and `lines`, and the total.
[[nodiscard]] std::string utilizationGrid(const Json& window, Colours colours, std::size_t columns, std::size_t lines);

/// Which shards a table of scheduling groups has rows for.
enum class GroupRows : std::uint8_t { EachShard, TotalOnly };
/// A blank line, and then a row for each group that had work. Empty if the process has no group but "main".
[[nodiscard]] std::string groupTable(const Json& window, GroupRows rows);

[[nodiscard]] std::string utilizationCsv(const Json& window);

/// A row for each step.
[[nodiscard]] std::string sweepTable(const Json& sweep);
[[nodiscard]] std::string sweepCsv(const Json& sweep);

} // namespace pinwheel::cli
