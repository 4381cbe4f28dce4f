#include "server_shard.hpp"

#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/log.hpp>
#include <pinwheel/shard/this_shard.hpp>

namespace pinwheel::detail {

ServerShard::ServerShard(TcpServer::Handler handler, std::shared_ptr<Loads> loads,
                         decltype(ServerLink::handOver) handOver)
    : handler_{std::move(handler)}, loads_{std::move(loads)} {
    link_->handOver = std::move(handOver);
}

void ServerShard::accept(TcpListener listener, const ServerOptions& options) {
    acceptor_ = std::make_unique<Acceptor>(std::move(listener), Balancer{*loads_, options}, link_);
}

void ServerShard::beginDrain() noexcept {
    acceptor_.reset();
    link_->draining = true;
    link_->idle.wakeAll();
}

void ServerShard::admit(Arrival arrival) {
    if (closed_) return;
    waiting_.push_back({std::move(arrival)});
    if (!retry_.armed()) startWaiting();
}

void ServerShard::startWaiting() {
    static constexpr Label label{Activity::Fiber, "connection"};
    try {
        while (!waiting_.empty()) {
            const auto place = waiting_.begin();
            FiberControl& fiber = createFiber(*thisScheduler, [this, place] { serve(place); }, label);
            fiber.detached = true;
            thisScheduler->wake(fiber);
            place->fiber = FiberHandle{fiber};
            if (thisScheduler->stopping()) place->fiber.cancel(); // a drain started it, but it is no clean-up
            running_.splice(running_.end(), waiting_, place);
        }
    } catch (const std::system_error& error) {
        if (!loads_->isFull(thisShard())) logMessage(LogLevel::Info, std::string{"a server pauses: "} + error.what());
        retry_.arm(std::chrono::milliseconds{5});
    }
    if (loads_->isFull(thisShard()) == waiting_.empty()) loads_->setFull(thisShard(), !waiting_.empty());
}

void ServerShard::serve(Place place) {
    struct Departure {
        ServerShard& self;
        Place place;
        ~Departure() {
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
