#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace pinwheel::program {

using Json = nlohmann::ordered_json;

/// Whether stdout is a terminal that wants colours.
[[nodiscard]] bool stdoutTakesColour();

/// A row with a bar for each shard, and one for the total, from a window in the shape of `toJson`.
[[nodiscard]] std::string utilizationTable(const Json& window, bool colour);

} // namespace pinwheel::program
