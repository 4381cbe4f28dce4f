#pragma once

#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace pinwheel::detail {

/// What a CostMeter keeps for one connection.
class ConnectionCost {
private:
    friend class CostMeter;

    // As of `window_`, in which it was last charged.
    double work_ = 0;       ///< In nanoseconds.
    double workBefore_ = 0; ///< All the shard's work before the connection came.
    std::uint32_t window_ = 0;
    std::optional<std::uint32_t> firstWindow_;
};

/// Tells what share of one shard's work each connection has lately caused. It has no clock: each call brings `busy`,
/// the shard's busy time so far.
///
/// Timing each fiber would slow every switch. But a connection's work lies between its reads and its writes, so the
/// meter looks only then. The time up to a write is the writer's. The time up to a read is that of the last reader, if
/// that has yet to write, and otherwise nobody's.
///
/// That is exact for a handler that does not wait, but one that does may have its work charged to another. Too many
/// would move if they seemed free, so no connection counts for less than the mean of those that are active.
class CostMeter {
public:
    void beginRead(std::shared_ptr<ConnectionCost> reader, Duration busy) noexcept;
    void endWrite(ConnectionCost& writer, Duration busy) noexcept;
    /// With each window, the work before it counts for less.
    void passWindows(std::uint32_t count) noexcept;

    /// From 0 to 1. Nothing for a connection that has not been here for long enough to tell.
    [[nodiscard]] std::optional<double> shareOf(const ConnectionCost& connection) const noexcept;

private:
    /// Null for nobody.
    void charge(ConnectionCost* connection, Duration busy) noexcept;
    void bringUpToDate(ConnectionCost& connection) noexcept;

    std::shared_ptr<ConnectionCost> lastReader_; ///< Its stream may be gone.
    Duration busy_{};
    double work_ = 0;              ///< Of the whole shard.
    double workOfConnections_ = 0; ///< The part of that which was charged to some connection.
    double activeConnections_ = 0; ///< Each counts as much as work would from when it was last charged.
    std::uint32_t window_ = 0;
};

} // namespace pinwheel::detail
