#pragma once

#include "server/balancing/busy_estimator.hpp"
#include "server/loads.hpp"

#include <pinwheel/net/tcp_server.hpp>

#include <random>
#include <vector>

namespace pinwheel::detail {

/// Chooses a shard for each connection of one listener, as `ServerOptions::balancing` says, and passes over shards that
/// cannot take one. Its shard's thread only.
class Balancer {
public:
    Balancer(const Loads& loads, const ServerOptions& options);

    /// False at the connection limit, and while no shard can take a connection.
    [[nodiscard]] bool hasRoom() const;

    /// For use while `hasRoom` is true.
    [[nodiscard]] unsigned choose();

private:
    /// Waiting for one shard would keep connections from all the others. So this is false if the shard is full, or if
    /// the ring to the shard is.
    [[nodiscard]] bool canTake(unsigned shard) const;
    /// The next shard in turn that can take a connection, if there is such a shard.
    [[nodiscard]] unsigned nextInTurn();
    [[nodiscard]] unsigned withFewestConnections();
    [[nodiscard]] unsigned lessBusyOfTwo();

    const Loads& loads_;
    Balancing balancing_;
    std::size_t maxConnections_;
    unsigned turn_ = 0;
    std::vector<BusyEstimator> estimators_; ///< One for each shard, under `Balancing::LeastBusy`.
    std::minstd_rand random_;
};

} // namespace pinwheel::detail
