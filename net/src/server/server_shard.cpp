#include "server/server_shard.hpp"

#include "server/fiber_limit.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <algorithm>
#include <iterator>

namespace pinwheel::detail {
namespace {

SocketReadiness& readinessOf(ParkedConnection& parked) noexcept {
    return StreamAccess::socketOf(parked.tcp()).readiness();
}

} // namespace

ServerShard::Connection::~Connection() {
    if (!arriving) shardCounter<&ShardUtilization::connections>().subtract();
}

ServerShard::ServerShard(ConnectionHandler handler, ServerParts* parts, HandOver handOver)
    : handler_{std::move(handler)}, parts_{*parts}, group_{parts->group}, loads_{parts->loads},
      shared_{std::make_shared<SharedServerState>(parts->options.drainGrace, std::move(handOver))} {
    markForeground(idOf(group_));
    if (parts_.planner) shared_->moveAdviser.emplace(parts_.planner);
    if (parts_.options.shedding) shared_->shedPolicies.resize(maxGroups);
}

void ServerShard::startAccepting(TcpListener listener) {
    // Without the kernel's time stamps, a wait counts from when epoll reports the input.
    if (parts_.options.shedding) (void)setOption(listener.fd(), SOL_SOCKET, SO_TIMESTAMPNS, 1);
    acceptor_ = std::make_unique<Acceptor>(std::move(listener), group_, Balancer{*loads_, parts_.options},
                                           shared_->handOver, parts_.reserve);
}

void ServerShard::stopAccepting() noexcept {
    const GroupBoost boost{idOf(group_)};
    acceptor_.reset();
}

void ServerShard::admit(AssignedConnection assigned) {
    if (!drain().admitsConnections()) return;
    try {
        queued_.emplace_back(*this, std::move(assigned));
    } catch (const std::bad_alloc&) {
        drain().recount(); // the connection was counted, and has gone
        throw;
    }
    queued_.back().position = std::prev(queued_.end());
    if (!retry_.armed()) startQueued();
}

void ServerShard::startQueued() noexcept {
    while (!queued_.empty()) {
        const bool started = startFirstQueued();
        if (!started) break;
    }
    const bool full = !queued_.empty();
    if (full) retry_.arm(fiberRetryInterval);
    if (full != loads_->isFull(thisShard())) loads_->setFull(thisShard(), full);
}

bool ServerShard::startFirstQueued() noexcept {
    static constexpr Label label{WorkKind::Fiber, "connection"};
    if (!hasFiberToSpare(liveFiberCount())) {
        logPause("seven eighths of Config::maxFibers are in use");
        return false;
    }

    try {
        const auto position = queued_.begin();
        const FiberOptions options{
            .label = &label, .group = idOf(group_), .activity = label.activity(), .stopRole = StopRole::Service};
        position->fiber = startFiber([this, position] { serve(position); }, options);
        running_.splice(running_.end(), queued_, position);
        return true;
    } catch (const std::exception& error) {
        logPause(error.what());
        return false;
    }
}

void ServerShard::logPause(const char* reason) const noexcept {
    if (loads_->isFull(thisShard())) return; // this pause has been logged
    logMadeMessage(LogLevel::Info, [&] { return std::string{"a server pauses: "} + reason; });
}

void ServerShard::serve(Position position) {
    struct EndUnlessParked {
        ServerShard& shard;
        Position position;
        ~EndUnlessParked() {
            if (!position->parked) shard.endConnection(position);
        }
    };
    const EndUnlessParked endOnExit{*this, position};
    if (drain().hasBegun()) wakeParked(1); // as `beginWakingParked` says

    Parking parking = handler_(open(*position));
    if (!parking.connection) return;
    leaveStackAsSurplus();
    if (parking.destination) {
        move(std::move(parking.connection), *parking.destination);
    } else {
        park(position, std::move(parking.connection));
    }
}

ConnectionToServe ServerShard::open(Connection& connection) {
    if (!connection.arriving) return std::move(connection.parked);

    const std::unique_ptr<TravellingConnection> arrived = std::move(connection.arriving);
    shardCounter<&ShardUtilization::connections>().add();
    Result<TcpStream> stream = StreamAccess::open(std::move(arrived->socket));
    if (!stream) throw std::system_error{stream.error(), "cannot register a new connection"};
    StreamAccess::serverOf(*stream) = ServerLink{shared_, StreamAccess::socketOf(*stream), arrived->since};
    if (arrived->carriedState.has_value()) stream->carriedState() = std::move(arrived->carriedState);
    if (!arrived->parked) return std::move(*stream);

    arrived->parked->tcp() = std::move(*stream);
    return std::move(arrived->parked);
}

void ServerShard::park(Position position, std::unique_ptr<ParkedConnection> parked) noexcept {
    Connection& connection = *position;
    readinessOf(*parked).setListener(&connection);
    armTimer(connection, parked->idleUntil(), "a parked connection");
    connection.parked = std::move(parked);
    parked_.splice(parked_.end(), running_, position);
}

void ServerShard::move(std::unique_ptr<ParkedConnection> parked, unsigned destination) {
    DetachedConnection socket = detach(StreamAccess::socketOf(parked->tcp()));
    parked->tcp() = {}; // its link belongs to this shard
    shared_->move(destination, {.socket = std::move(socket), .parked = std::move(parked)});
}

void ServerShard::endConnection(Position position) noexcept {
    parts_.reserve.refill();
    destroyFiberLocals(); // their destructors may wait, and a stop must wait for them
    running_.erase(position);
    if (running_.empty()) drain().recount();
}

void ServerShard::wake(Position position) noexcept {
    position->disarm();
    readinessOf(*position->parked).setListener(nullptr);
    queued_.splice(queued_.end(), parked_, position);
    if (!retry_.armed()) startQueued();
}

void ServerShard::wakeParked(int most) noexcept {
    for (int woken = 0; woken < most && !parked_.empty(); ++woken) wake(parked_.begin());
}

void ServerShard::cancelConnections() noexcept {
    parked_.clear();
    queued_.clear();
    retry_.cancel();
    for (const Connection& connection : running_) connection.fiber.cancel();
}

bool ServerShard::hasConnections() const noexcept { return loads_->connections(thisShard()) != 0; }

bool ServerShard::runsHandlerOn(FiberHandle fiber) const noexcept {
    const auto hasIt = [&](const HandlerFibers& fibers) { return fibers.contains(fiber); };
    if (std::ranges::any_of(shared_->handlerFibers, hasIt)) return true;
    return std::ranges::find(running_, fiber, &Connection::fiber) != running_.end();
}

} // namespace pinwheel::detail
