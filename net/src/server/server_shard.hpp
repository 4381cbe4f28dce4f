#pragma once

#include "server/acceptor.hpp"
#include "server/balancer.hpp"
#include "server/shared_server_state.hpp"
#include "socket/stream_access.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <list>
#include <memory>

namespace pinwheel::detail {

/// A connection that is counted on a shard, and is there or on its way there.
struct AssignedConnection {
    std::shared_ptr<Loads> loads; ///< Keeps `count` valid, should the connection arrive after the server has gone.
    Loads::ConnectionCount count;
    DetachedConnection connection;
};

/// Each connection needs a fiber, and a shard may have none to spare. This is one shard's part of a server: it queues
/// the connections that it is given, and runs its copy of the handler for each as soon as it can.
class ServerShard : NonCopyable {
public:
    ServerShard(TcpServer::Handler handler, SchedulingGroup group, std::shared_ptr<Loads> loads,
                DescriptorReserve* reserve, HandOver handOver);

    void startAccepting(TcpListener listener, const ServerOptions& options);
    /// Hands over the clients that the kernel has queued, and closes the listener, if this shard has one. Waits.
    void stopAccepting() noexcept;

    /// Gives the connection a fiber, now or as soon as there can be one. Never waits.
    void admit(AssignedConnection assigned);
    /// Closes the connections that have no fiber yet, and cancels the fibers of the others.
    void cancelConnections() noexcept;

    /// Counts those that are on their way here too.
    [[nodiscard]] bool hasConnections() const noexcept;
    [[nodiscard]] bool hasRunningHandlers() const noexcept { return !running_.empty(); }
    [[nodiscard]] bool runsHandlerOn(FiberHandle fiber) const noexcept;

    [[nodiscard]] SchedulingGroup group() const noexcept { return group_; }
    [[nodiscard]] Drain& drain() noexcept { return shared_->drain; }
    /// For `Sharded`, which calls it before the server goes. After it, nothing here refers to the server. Waits.
    void stop() noexcept { Drain::runAtOnce(*this); }

private:
    struct Connection {
        AssignedConnection assigned;
        FiberHandle fiber = {};
    };
    using Position = std::list<Connection>::iterator;

    /// Starts as many of the queued connections as it can, and arranges to try the rest again.
    void startQueued() noexcept;
    /// False if the first queued connection cannot have a fiber yet.
    [[nodiscard]] bool startFirstQueued() noexcept;
    void logPause(const char* reason) const noexcept;
    void serve(Position position);
    void endConnection(Position position) noexcept;

    TcpServer::Handler handler_;
    SchedulingGroup group_;
    std::shared_ptr<Loads> loads_;
    DescriptorReserve& reserve_;
    std::shared_ptr<SharedServerState> shared_ = std::make_shared<SharedServerState>();
    std::list<Connection> queued_; ///< These have no fiber yet.
    std::list<Connection> running_;
    Alarm retry_{group_, [this] { startQueued(); }};
    std::unique_ptr<Acceptor> acceptor_;
};

} // namespace pinwheel::detail
