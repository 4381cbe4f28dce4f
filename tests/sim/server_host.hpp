#pragma once

#include "simulated.hpp"

#include <pinwheel/shard/detail/host.hpp>

#include <csignal>

namespace pinwheel::test {

inline constexpr std::uint16_t serverPort = 80;

/// A host that runs `serve` on a runtime, for as long as this lives.
class ServerHost {
public:
    /// Returns once `serve` has called `awaitSignal`.
    ServerHost(Simulation& sim, const RuntimeOptions& options, const std::function<void(ServerHost&)>& serve)
        : host_{sim.host("server", [this, options, serve] {
              Runtime runtime{options};
              runtime_.emplace(runtime);
              const std::error_code end = codeOf([&] { runtime.run([&] { serve(*this); }); });
              if (end && end != std::errc::operation_canceled) throw std::system_error{end};
          })} {
        isListening_.future().receive().value();
    }

    ~ServerHost() {
        const CancelShield shield;
        host_.crash();
    }

    void awaitSignal() {
        Signals signals{SIGTERM};
        isListening_.setValue();
        signals.receive().value();
    }

    [[nodiscard]] SimulatedHost host() const noexcept { return host_; }
    [[nodiscard]] Address address(std::uint16_t port = serverPort) const noexcept { return host_.address(port); }
    [[nodiscard]] Utilization utilization() const { return runtime_->utilization(); }

    /// The sum over the shards.
    [[nodiscard]] std::uint64_t total(std::uint64_t ShardUtilization::* statistic) const {
        std::uint64_t sum = 0;
        for (const ShardUtilization& shard : utilization().shards) sum += shard.*statistic;
        return sum;
    }
    [[nodiscard]] std::uint64_t fiberCount() const {
        std::uint64_t sum = 0;
        for (unsigned shard = 0; shard < runtime_->shardCount(); ++shard) sum += runtime_->fiberCount(shard);
        return sum;
    }

private:
    Promise<void> isListening_;
    std::optional<detail::RuntimeView> runtime_;
    const SimulatedHost host_;
};

/// Keeps the calling shard busy, as a computation would, but in one step of the simulation.
inline void holdShard(Duration length) { detail::platform().sleep(length); }

} // namespace pinwheel::test
