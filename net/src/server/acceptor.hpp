#pragma once

#include "server/balancer.hpp"
#include "server/descriptor_reserve.hpp"
#include "socket/stream_access.hpp"

#include <pinwheel/core/fiber.hpp>

namespace pinwheel::detail {

/// A listener, and the fiber that deals its connections to the shards. Its shard's thread only.
class Acceptor : NonCopyable {
public:
    Acceptor(TcpListener listener, Balancer balancer, std::shared_ptr<ServerLink> link, DescriptorReserve& reserve);
    /// First takes what the kernel has queued, since closing would reset those clients. Waits.
    ~Acceptor();

private:
    void acceptForEver();
    [[nodiscard]] Result<void> acceptAndHandOver();
    [[nodiscard]] Result<DetachedConnection> accept();
    /// False if there is none, or no room for it.
    [[nodiscard]] bool handOverOneQueued();
    void warn(std::error_code error) noexcept;

    TcpListener listener_;
    Balancer balancer_;
    std::shared_ptr<ServerLink> link_;
    DescriptorReserve& reserve_;
    Clock::time_point quietUntil_ = Clock::time_point::min();
    Fiber<void> fiber_;
};

} // namespace pinwheel::detail
