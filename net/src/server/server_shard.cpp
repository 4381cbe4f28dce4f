#include "server/server_shard.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/fiber.hpp>
#include <pinwheel/shard/this_shard.hpp>

namespace pinwheel::detail {
namespace {

/// The last eighth of the fibers is kept for the calls and children of the connections that are being served.
bool hasFiberToSpare(const Scheduler& scheduler) noexcept {
    const std::size_t limit = scheduler.config().maxFibers;
    return scheduler.liveStats().liveFibers.get() < limit - limit / 8;
}

} // namespace

ServerShard::ServerShard(TcpServer::Handler handler, std::shared_ptr<Loads> loads, DescriptorReserve* reserve,
                         decltype(ServerLink::handOver) handOver)
    : handler_{std::move(handler)}, loads_{std::move(loads)}, reserve_{*reserve} {
    link_->handOver = std::move(handOver);
}

void ServerShard::accept(TcpListener listener, const ServerOptions& options) {
    acceptor_ = std::make_unique<Acceptor>(std::move(listener), Balancer{*loads_, options}, link_, reserve_);
}

void ServerShard::beginDrain() noexcept {
    acceptor_.reset();
    link_->draining = true;
    link_->idle.wakeAll();
}

void ServerShard::stop() noexcept {
    beginDrain();
    drain(Clock::time_point::min());
}

void ServerShard::admit(Arrival arrival) {
    if (closed_) return;
    try {
        waiting_.push_back({std::move(arrival)});
    } catch (const std::bad_alloc&) {
        drainers_.wakeAll(); // they count it among the connections on their way
        throw;
    }
    if (!retry_.armed()) startWaiting();
}

void ServerShard::startWaiting() noexcept {
    while (!waiting_.empty() && startFirstWaiting()) {
    }
    const bool full = !waiting_.empty();
    if (full) retry_.arm(std::chrono::milliseconds{5});
    if (full != loads_->isFull(thisShard())) loads_->setFull(thisShard(), full);
}

bool ServerShard::startFirstWaiting() noexcept {
    static constexpr Label label{WorkKind::Fiber, "connection"};
    const auto pause = [this](const char* why) {
        if (loads_->isFull(thisShard())) return;
        logMadeMessage(LogLevel::Info, [&] { return std::string{"a server pauses: "} + why; });
    };
    if (!hasFiberToSpare(*thisScheduler)) {
        pause("seven eighths of Config::maxFibers are in use");
        return false;
    }

    try {
        const auto place = waiting_.begin();
        FiberControl& fiber = createFiber(*thisScheduler, [this, place] { serve(place); }, label);
        fiber.detached = true;
        thisScheduler->wake(fiber);
        place->fiber = FiberHandle{fiber};
        if (thisScheduler->stopping()) place->fiber.cancel(); // a drain started it, but it is no clean-up
        running_.splice(running_.end(), waiting_, place);
        return true;
    } catch (const std::exception& error) {
        pause(error.what());
        return false;
    }
}

void ServerShard::serve(Place place) {
    struct Departure {
        ServerShard& self;
        Place place;
        ~Departure() {
            self.reserve_.refill();
            destroyFiberLocals();
            connectionCount().subtract();
            self.running_.erase(place);
            if (self.running_.empty()) self.drainers_.wakeAll();
        }
    } const departure{*this, place};
    connectionCount().add();

    Result<TcpStream> stream = StreamAccess::open(std::move(place->arrival.connection), link_);
    if (!stream) throw std::system_error{stream.error(), "cannot watch a new connection"};
    handler_(std::move(*stream));
}

bool ServerShard::serves(FiberHandle fiber) const noexcept {
    return std::ranges::find(running_, fiber, &Connection::fiber) != running_.end();
}

void ServerShard::drain(Deadline deadline) noexcept {
    constexpr const char* what = "TcpServer::stop";
    try {
        while (!closed_ && loads_->connections(thisShard()) != 0 && drainers_.wait(deadline, what)) {
        }
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): it only brings the deadline forward
    }

    const CancelShield shield;
    closed_ = true;
    waiting_.clear();
    retry_.cancel();
    for (const Connection& connection : running_) connection.fiber.cancel();
    while (!running_.empty()) (void)drainers_.wait({}, what);
}

} // namespace pinwheel::detail
