#pragma once

#include <pinwheel/shard/detail/host.hpp>

#include <cstddef>

namespace pinwheel::detail {

/// `Balancing::LeastBusy` needs a shard's recent load, but an idle server must not tick. So this moving average of one
/// shard's load and steal is brought up to date only when it is read. The balancer's thread only.
class BusyEstimator {
public:
    /// 1 for a shard that is always busy. `connections` is how many of the server's connections that shard has.
    [[nodiscard]] double estimate(unsigned shard, std::size_t connections) noexcept;

private:
    void update(unsigned shard) noexcept;

    double average_ = 0;

    // As of the last update.
    LoadReading reading_;
    Clock::time_point updatedAt_;
    std::size_t connections_ = 0;
};

} // namespace pinwheel::detail
