#include "server/server_shard.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// The last eighth of the fibers is kept for the calls and children of the connections that are being served.
bool hasFiberToSpare() noexcept {
    const std::size_t limit = theReactor().config().maxFibers;
    return liveFiberCount() < limit - limit / 8;
}

} // namespace

ServerShard::ServerShard(TcpServer::Handler handler, SchedulingGroup group, std::shared_ptr<Loads> loads,
                         DescriptorReserve* reserve, HandOver handOver)
    : handler_{std::move(handler)}, group_{group}, loads_{std::move(loads)}, reserve_{*reserve} {
    shared_->handOver = std::move(handOver);
}

void ServerShard::startAccepting(TcpListener listener, const ServerOptions& options) {
    acceptor_ = std::make_unique<Acceptor>(std::move(listener), group_, Balancer{*loads_, options}, shared_->handOver,
                                           reserve_);
}

void ServerShard::stopAccepting() noexcept {
    const GroupBoost boost{idOf(group_)};
    acceptor_.reset();
}

void ServerShard::admit(AssignedConnection assigned) {
    if (!drain().admitsConnections()) return;
    try {
        queued_.push_back({std::move(assigned)});
    } catch (const std::bad_alloc&) {
        drain().recount(); // the connection was counted, and has gone
        throw;
    }
    if (!retry_.armed()) startQueued();
}

void ServerShard::startQueued() noexcept {
    while (!queued_.empty()) {
        const bool started = startFirstQueued();
        if (!started) break;
    }
    const bool full = !queued_.empty();
    if (full) retry_.arm(std::chrono::milliseconds{5});
    if (full != loads_->isFull(thisShard())) loads_->setFull(thisShard(), full);
}

bool ServerShard::startFirstQueued() noexcept {
    static constexpr Label label{WorkKind::Fiber, "connection"};
    if (!hasFiberToSpare()) {
        logPause("seven eighths of Config::maxFibers are in use");
        return false;
    }

    try {
        const auto position = queued_.begin();
        const FiberOptions options{.label = &label, .group = idOf(group_), .stopRole = StopRole::Service};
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
    struct EndOnExit {
        ServerShard& shard;
        Position position;
        ~EndOnExit() { shard.endConnection(position); }
    };
    const EndOnExit endOnExit{*this, position};
    shardCounter<&ShardUtilization::connections>().add();

    Result<TcpStream> stream = StreamAccess::open(std::move(position->assigned.connection), ServerLink{shared_});
    if (!stream) throw std::system_error{stream.error(), "cannot register a new connection"};
    handler_(std::move(*stream));
}

void ServerShard::endConnection(Position position) noexcept {
    reserve_.refill();
    destroyFiberLocals(); // their destructors may wait, and a stop must wait for them
    shardCounter<&ShardUtilization::connections>().subtract();
    running_.erase(position);
    if (running_.empty()) drain().recount();
}

void ServerShard::cancelConnections() noexcept {
    queued_.clear();
    retry_.cancel();
    for (const Connection& connection : running_) connection.fiber.cancel();
}

bool ServerShard::hasConnections() const noexcept { return loads_->connections(thisShard()) != 0; }

bool ServerShard::runsHandlerOn(FiberHandle fiber) const noexcept {
    return std::ranges::find(running_, fiber, &Connection::fiber) != running_.end();
}

} // namespace pinwheel::detail
