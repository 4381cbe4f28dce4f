#pragma once

#include "server/acceptor.hpp"
#include "server/server_parts.hpp"
#include "server/shared_server_state.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <list>
#include <memory>

namespace pinwheel::detail {

/// A connection that is counted on a shard, and is on its way there.
struct AssignedConnection {
    std::shared_ptr<Loads> loads; ///< Keeps `count` valid, should the connection arrive after the server has gone.
    Loads::ConnectionCount count;
    std::unique_ptr<TravellingConnection> connection;
};

/// A connection needs a fiber to be served, and a shard may have none to spare. This is one shard's part of a server:
/// it queues the connections that it is given, and runs its copy of the handler for each as soon as it can.
///
///     admit -> queued -> running -> (ends, or moves to another shard)
///                 ^         |
///                 +------ parked
class ServerShard : NonCopyable {
public:
    /// `parts` must stay until `stop` has returned.
    ServerShard(ConnectionHandler handler, ServerParts* parts, HandOver handOver);

    void startAccepting(TcpListener listener);
    /// Hands over the clients that the kernel has queued, and closes the listener, if this shard has one. Waits.
    void stopAccepting() noexcept;

    /// Gives the connection a fiber, now or as soon as there can be one. Never waits.
    void admit(AssignedConnection assigned);
    /// For the drain. It wakes a few, and each of those wakes another, so that they never all hold a stack at once.
    void beginWakingParked() noexcept { wakeParked(64); }
    /// Closes the connections that have no fiber, and cancels the fibers of the others.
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
    struct Connection;
    using Position = std::list<Connection>::iterator;

    /// While it is parked, its timer or its input wakes it.
    struct Connection final : TimerNode, InputListener {
        Connection(ServerShard& itsShard, AssignedConnection assigned) noexcept
            : shard{itsShard}, count{std::move(assigned.count)}, arriving{std::move(assigned.connection)} {}
        ~Connection();

        void expire() noexcept override { shard.wake(position); }
        void onInput() noexcept override { shard.wake(position); }

        ServerShard& shard;
        Position position;
        Loads::ConnectionCount count;
        std::unique_ptr<TravellingConnection> arriving; ///< Until it first runs here.
        std::unique_ptr<ParkedConnection> parked;       ///< From when it parks until it runs again.
        FiberHandle fiber;
    };

    /// Starts as many of the queued connections as it can, and arranges to try the rest again.
    void startQueued() noexcept;
    /// False if the first queued connection cannot have a fiber yet.
    [[nodiscard]] bool startFirstQueued() noexcept;
    void logPause(const char* reason) const noexcept;

    // On the connection's fiber.
    void serve(Position position);
    [[nodiscard]] ConnectionToServe open(Connection& connection);
    void park(Position position, std::unique_ptr<ParkedConnection> parked) noexcept;
    void move(std::unique_ptr<ParkedConnection> parked, unsigned destination);
    void endConnection(Position position) noexcept;

    void wake(Position position) noexcept;
    void wakeParked(int most) noexcept;

    ConnectionHandler handler_;
    ServerParts& parts_;
    SchedulingGroup group_;
    std::shared_ptr<Loads> loads_;
    std::shared_ptr<SharedServerState> shared_;
    std::list<Connection> queued_; ///< These need a fiber.
    std::list<Connection> running_;
    std::list<Connection> parked_;
    Alarm retry_{group_, [this] { startQueued(); }};
    std::unique_ptr<Acceptor> acceptor_;
};

} // namespace pinwheel::detail
