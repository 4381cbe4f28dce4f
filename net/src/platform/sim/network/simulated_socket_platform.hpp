#pragma once

#include "platform/sim/network/network.hpp"

namespace pinwheel::detail::sim {

/// Has the calling thread's sockets use `network`, as those of its own host.
void attachToNetwork(Network& network) noexcept;

} // namespace pinwheel::detail::sim
