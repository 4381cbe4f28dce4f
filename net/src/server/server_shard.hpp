#pragma once

#include "server/acceptor.hpp"
#include "server/balancer.hpp"
#include "socket/stream_access.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <list>
#include <memory>

namespace pinwheel::detail {

/// A connection on its way to the shard that it is counted on.
struct Arrival {
    std::shared_ptr<Loads> loads; ///< Keeps the ticket valid, should this arrive after the server has gone.
    Loads::Ticket ticket;
    DetachedConnection connection;
};

/// One shard's part of a server: its copy of the handler, and its connections' fibers.
class ServerShard : NonCopyable {
public:
    ServerShard(TcpServer::Handler handler, std::shared_ptr<Loads> loads, DescriptorReserve* reserve,
                decltype(ServerLink::handOver) handOver);

    void accept(TcpListener listener, const ServerOptions& options);
    /// Stops accepting, and lets no connection move away from now on. Waits.
    void beginDrain() noexcept;
    /// Makes sure that nothing here refers to the server any more. Waits.
    void stop() noexcept;

    /// Gives the connection a fiber, now or as soon as there can be one. Never waits.
    void admit(Arrival arrival);

    [[nodiscard]] bool serves(FiberHandle fiber) const noexcept;
    /// After `beginDrain` on every shard. Returns when no connection is left or on its way, and admits none after that.
    /// Waits; being cancelled brings the deadline forward.
    void drain(Deadline deadline) noexcept;

private:
    struct Connection {
        Arrival arrival;
        FiberHandle fiber = {};
    };
    using Place = std::list<Connection>::iterator;

    void startWaiting() noexcept;
    /// False if the first that waits cannot have a fiber yet.
    [[nodiscard]] bool startFirstWaiting() noexcept;
    void serve(Place place);

    TcpServer::Handler handler_;
    std::shared_ptr<Loads> loads_;
    DescriptorReserve& reserve_;
    std::shared_ptr<ServerLink> link_ = std::make_shared<ServerLink>();
    std::list<Connection> waiting_; ///< For a fiber.
    std::list<Connection> running_;
    Alarm retry_{[this] { startWaiting(); }};
    WaitQueue drainers_;
    bool closed_ = false;
    std::unique_ptr<Acceptor> acceptor_;
};

} // namespace pinwheel::detail
