#pragma once

#include "table.hpp"

#include <cstddef>
#include <string>

namespace pinwheel::cli {

/// Of one route of `toJson`: the responses whose status begins with `prefix`.
[[nodiscard]] double countResponses(const Json& route, std::string_view prefix);

// Each takes a window in the shape of `toJson`, and gives a blank line and then a table of up to `rows` rows. It gives
// nothing if there is nothing to show, as for a server of release 1.0.

/// The busiest activities, each with the shard on which it takes the most.
[[nodiscard]] std::string activityTable(const Json& window, std::size_t rows);
/// The routes that have had the most requests.
[[nodiscard]] std::string routeTable(const Json& window, std::size_t rows);

} // namespace pinwheel::cli
