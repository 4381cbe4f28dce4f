#pragma once

#include "server/loads.hpp"

#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <random>
#include <vector>

namespace pinwheel::detail {

/// Chooses shards for the connections of one listener. Its shard's thread only.
class Balancer {
public:
    Balancer(const Loads& loads, const ServerOptions& options);

    /// False at the connection limit, and while no shard can take a connection.
    [[nodiscard]] bool hasRoom() const;

    [[nodiscard]] unsigned choose();

private:
    /// False if it is full, or the ring to it is: waiting for one shard would keep connections from all the others.
    [[nodiscard]] bool canTake(unsigned shard) const;
    /// The next shard in turn that can take one, if there is such a shard.
    [[nodiscard]] unsigned nextInTurn();
    [[nodiscard]] unsigned withFewestConnections();
    [[nodiscard]] unsigned lessBusyOfTwo();
    /// 1 for a shard that is always busy.
    [[nodiscard]] double recentLoad(unsigned shard) noexcept;

    /// Renewed only when it is needed, since an idle server must not tick.
    struct Sample {
        LoadReading reading;
        Clock::time_point when;
        double load = 0;
        double connections = 0;
    };

    const Loads& loads_;
    Balancing balancing_;
    std::size_t maxConnections_;
    unsigned turn_ = 0;
    std::vector<Sample> samples_;
    std::minstd_rand random_;
};

} // namespace pinwheel::detail
