#pragma once

#include "server/drain.hpp"
#include "socket/stream_access.hpp"

#include <functional>

namespace pinwheel::detail {

/// Gives a connection to a shard of one server, which starts the handler for it. Waits.
using HandOver = std::function<void(unsigned shard, DetachedConnection connection)>;

/// What one shard of a server shares with its streams, through their ServerLinks. The streams may outlive the server.
struct SharedServerState {
    Drain drain;
    /// Refers to the server, so it must not be called once the drain has begun.
    HandOver handOver;
};

} // namespace pinwheel::detail
