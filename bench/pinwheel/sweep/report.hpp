#pragma once

#include "../table.hpp"
#include "search.hpp"
#include "target.hpp"
#include "verdict.hpp"

#include <map>
#include <string>

namespace pinwheel::cli::sweep {

/// What `--json` prints. `windows` has the server's figures for each of the search's steps, by the offered rate.
[[nodiscard]] Json makeReport(const Target& target, const Circumstances& circumstances, const CapacitySearch& search,
                              const std::map<unsigned, Json>& windows);

/// A row for each step, the server's shards at the capacity, and the verdict.
[[nodiscard]] std::string reportAsTable(const Json& report, Colours colours);
/// A row for each step, with columns for each shard. It has no text but its own headings.
[[nodiscard]] std::string reportAsCsv(const Json& report);

} // namespace pinwheel::cli::sweep
