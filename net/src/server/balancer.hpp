#pragma once

#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <atomic>
#include <optional>
#include <random>
#include <vector>

namespace pinwheel::detail {

/// How loaded each shard of one server is. Any thread. The atomics order nothing: a stale figure only makes a choice
/// a little worse.
class Loads {
public:
    explicit Loads(unsigned shards) : shards_(shards) {}

    /// Counts one connection on a shard, for as long as this lives.
    class ConnectionCount {
    public:
        ConnectionCount(Loads& loads, unsigned shard) noexcept : count_{&loads.shards_[shard].connections} {
            count_->fetch_add(1, std::memory_order_relaxed);
        }

    private:
        struct Decrement {
            void operator()(std::atomic<std::size_t>* count) const noexcept {
                count->fetch_sub(1, std::memory_order_relaxed);
            }
        };
        std::unique_ptr<std::atomic<std::size_t>, Decrement> count_;
    };

    [[nodiscard]] unsigned shardCount() const noexcept { return static_cast<unsigned>(shards_.size()); }
    [[nodiscard]] std::size_t connections(unsigned shard) const noexcept {
        return shards_[shard].connections.load(std::memory_order_relaxed);
    }
    [[nodiscard]] std::size_t totalConnections() const noexcept;

    /// A shard is full while it has a connection for which it could get no fiber.
    [[nodiscard]] bool isFull(unsigned shard) const noexcept {
        return shards_[shard].full.load(std::memory_order_relaxed);
    }
    void setFull(unsigned shard, bool full) noexcept { shards_[shard].full.store(full, std::memory_order_relaxed); }

private:
    struct alignas(64) Load {
        std::atomic<std::size_t> connections = 0;
        std::atomic<bool> full = false;
    };
    std::vector<Load> shards_;
};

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
