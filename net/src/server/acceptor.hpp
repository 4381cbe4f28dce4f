#pragma once

#include "server/balancing/balancer.hpp"
#include "server/descriptor_reserve.hpp"
#include "server/shared_server_state.hpp"
#include "socket/stream_access.hpp"

#include <pinwheel/core/fiber.hpp>

namespace pinwheel::detail {

/// A server must go on accepting through shortages of descriptors, memory and room. This is a listener, and the fiber
/// that hands its connections to the shards and pauses while it cannot. Its shard's thread only.
class Acceptor : NonCopyable {
public:
    /// `handOver` and `reserve` must outlive the Acceptor.
    Acceptor(TcpListener listener, SchedulingGroup group, Balancer balancer, const HandOver& handOver,
             DescriptorReserve& reserve);
    /// Closing a listener resets the clients that the kernel has queued, so this hands them over first. The queue of an
    /// adopted listener outlasts it, and is left for the successor. Waits.
    ~Acceptor();

private:
    void acceptForEver();
    [[nodiscard]] Result<void> acceptAndHandOver();
    /// Leaves the clients with the kernel meanwhile, where another process that has the listener can take them. Waits.
    void awaitRoom();
    /// Uses the reserve at the descriptor limit. Waits.
    [[nodiscard]] Result<DetachedConnection> accept();

    void handOverQueued();
    /// False if no client is queued, or the server has no room for one.
    [[nodiscard]] bool handOverOneQueued();

    /// Logs at most one warning in ten seconds.
    void warn(std::error_code error) noexcept;

    TcpListener listener_;
    Balancer balancer_;
    const HandOver& handOver_;
    DescriptorReserve& reserve_;
    Clock::time_point quietUntil_ = Clock::time_point::min();
    Fiber<void> fiber_;
};

} // namespace pinwheel::detail
