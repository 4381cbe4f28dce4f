#pragma once

#include "admin_client.hpp"

#include <span>

namespace pinwheel::cli {

/// Asks all the servers at once. Gives `servers`, with the `address` of each, and its page or else an `error`. Throws
/// if none answers. Waits.
[[nodiscard]] Json askFleet(std::span<const AdminClient> clients, std::string_view path);

/// The figures of all that answered for /stats: the ratios as means over their shards, and the plain counts as sums.
[[nodiscard]] Json fleetTotal(const Json& servers);

} // namespace pinwheel::cli
