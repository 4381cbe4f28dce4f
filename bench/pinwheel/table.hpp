#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace pinwheel::cli {

using Json = nlohmann::ordered_json;

/// Whether stdout is a terminal that wants colours.
[[nodiscard]] bool stdoutTakesColour();

/// A row with a bar for each shard, and one for the total, from a window in the shape of `toJson`.
[[nodiscard]] std::string utilizationTable(const Json& window, bool colour);
/// A bar for each shard, as short as it takes to fit them in, and the total.
[[nodiscard]] std::string utilizationGrid(const Json& window, bool colour, std::size_t columns, std::size_t lines);
[[nodiscard]] std::string utilizationCsv(const Json& window);

/// A row for each step.
[[nodiscard]] std::string sweepTable(const Json& sweep);
[[nodiscard]] std::string sweepCsv(const Json& sweep);

} // namespace pinwheel::cli
