#pragma once

#include "server/balancing/move_adviser.hpp"
#include "server/drain.hpp"
#include "server/parked_connection.hpp"
#include "server/shed_policy.hpp"
#include "socket/stream_access.hpp"

#include <pinwheel/shard/detail/host.hpp>

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace pinwheel::detail {

/// A connection on its way to a shard of a server.
struct TravellingConnection {
    DetachedConnection socket;
    /// Goes on with the socket. If null, the handler starts afresh.
    std::unique_ptr<ParkedConnection> parked = nullptr;
    std::any carriedState = {};
    Clock::time_point since = now();
};

/// Gives a connection to a shard of one server. Waits.
using HandOver = std::function<void(unsigned shard, TravellingConnection connection)>;

/// What one shard of a server shares with its streams, through their ServerLinks. The streams may outlive the server.
struct SharedServerState {
    SharedServerState(Duration drainGrace, HandOver itsHandOver) noexcept
        : drain{drainGrace}, handOver{std::move(itsHandOver)} {}

    [[nodiscard]] bool sheds() const noexcept { return !shedPolicies.empty(); }

    /// Takes a connection from this shard to another. Waits.
    void move(unsigned shard, TravellingConnection connection) const {
        handOver(shard, std::move(connection));
        shardCounter<&ShardUtilization::connectionsMoved>().add();
    }

    Drain drain;
    /// Refers to the server, so it must not be called once the drain has begun.
    HandOver handOver;
    std::optional<MoveAdviser> moveAdviser; ///< Under `Balancing::Adaptive`.
    /// With `ServerOptions::shedding`, one for each scheduling group, since each has a queue of its own.
    std::vector<ShedPolicy> shedPolicies;
    List<HandlerFibers> handlerFibers;
};

} // namespace pinwheel::detail
