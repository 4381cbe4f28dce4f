#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

namespace pinwheel::detail {

/// The balancer and the drain must know how many connections each shard of a server has, without asking that shard.
/// These are the counts. Any thread.
///
/// The atomics order nothing. A stale figure only makes the balancer's choice a little worse, and the messages between
/// the drain's two rounds make every earlier increment visible to the second.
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
    [[nodiscard]] std::size_t totalConnections() const noexcept {
        std::size_t total = 0;
        for (unsigned shard = 0; shard < shardCount(); ++shard) total += connections(shard);
        return total;
    }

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

} // namespace pinwheel::detail
