#include <pinwheel/net/detail/server/server_link.hpp>

#include "platform/socket_platform.hpp"
#include "server/request_wait.hpp"
#include "server/shared_server_state.hpp"

#include <pinwheel/shard/detail/host.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <stdexcept>
#include <string>

namespace pinwheel::detail {

struct ConnectionExtras {
    std::shared_ptr<ConnectionCost> cost; ///< The shard's meter may keep it for longer.
    RequestWait wait;
    Drain::GraceClaim grace;
    std::any carriedState;
};

ServerLink::ServerLink(std::shared_ptr<SharedServerState> server, Socket& socket, Clock::time_point since)
    : server_{std::move(server)}, watchesTransfers_{server_->moveAdviser || server_->sheds()} {
    if (watchesTransfers_ || server_->drain.givesGrace()) extras_.reset(new ConnectionExtras);
    if (server_->moveAdviser) extras_->cost = std::make_shared<ConnectionCost>();
    if (server_->sheds()) socket.readiness().timeInput(since);
}

void ServerLink::DeleteExtras::operator()(ConnectionExtras* extras) const noexcept { delete extras; }

// ---- The drain

bool ServerLink::draining() const noexcept { return server_ && server_->drain.hasBegun(); }

bool ServerLink::pollDrain() const { return server_ && server_->drain.poll(); }

Result<void> ServerLink::awaitRequest(Socket& socket, Deadline deadline) const {
    constexpr const char* what = "TcpStream::awaitRequest";
    requireFiber(what);
    for (;;) {
        PINWHEEL_TRY(checkMayIdle(socket));
        if (socket.readiness().isReadable()) break;
        PINWHEEL_TRY(waitWhileIdle(socket, input, deadline, what));
    }
    noteRequest();
    return {};
}

Result<void> ServerLink::checkMayIdle(Socket& socket) const {
    if (!socket.isOpen()) return failure(Error::Closed);
    if (mayHaveGrace() && !extras_->grace.idleSince) extras_->grace.idleSince = now();
    if (!draining() || !hasPassed(graceEnd())) return {};
    socket.readiness().askKernelAgain(input); // the handler may look for a last request
    return failure(Error::Stopped);
}

Result<void> ServerLink::waitWhileIdle(Socket& socket, Direction direction, Deadline deadline, const char* what) const {
    WaitQueue& socketWaiters = socket.readiness().waiters(direction);
    if (draining()) [[unlikely]] {
        const Deadline end = graceEnd();
        const Result<void> woken = socketWaiters.wait(earlierOf(deadline, end), what);
        const bool graceHasEnded = !woken && woken.error() == std::errc::timed_out && hasPassed(end);
        return graceHasEnded ? Result<void>{} : woken;
    }

    Waiter forSocket;
    Waiter forDrain;
    forDrain.follow(forSocket);
    socketWaiters.push(forSocket);
    if (server_) server_->drain.addIdleWaiter(forDrain);
    return wait(forSocket, deadline, what);
}

void ServerLink::noteRequest() const noexcept {
    if (mayHaveGrace()) extras_->grace = {.isUsed = draining()};
}

bool ServerLink::givesGrace() const noexcept { return server_ && server_->drain.givesGrace(); }

bool ServerLink::mayHaveGrace() const noexcept { return extras_ && givesGrace() && !extras_->grace.isUsed; }

void ServerLink::addHandlerFibers(HandlerFibers& fibers) const noexcept {
    if (server_) server_->handlerFibers.push_back(fibers);
}

void ServerLink::renewGrace() const noexcept {
    if (extras_) extras_->grace = {};
}

Deadline ServerLink::graceEnd() const noexcept {
    return server_->drain.graceEndFor(extras_ ? extras_->grace : Drain::GraceClaim{});
}

// ---- Balancing and shedding

ssize_t ServerLink::receive(const Socket& socket, std::span<char> buffer) const noexcept {
    if (server_->moveAdviser) server_->moveAdviser->beginRead(extras_->cost);
    if (!server_->sheds()) return socketPlatform().receive(socket.fd(), buffer);

    std::optional<Duration> age;
    const bool isTcp = socket.readiness().kind() == SocketKind::Tcp;
    const ssize_t count = isTcp ? socketPlatform().receiveWithAge(socket.fd(), buffer, age)
                                : socketPlatform().receive(socket.fd(), buffer);
    if (count <= 0) return count;
    const Clock::time_point time = now();
    extras_->wait.noteRead(time, age ? time - *age : socket.readiness().inputSince());
    return count;
}

void ServerLink::noteAnswer() const noexcept {
    chargeForWork();
    noteHandlerEnded();
}

void ServerLink::chargeForWork() const noexcept {
    if (server_->moveAdviser) server_->moveAdviser->endWrite(*extras_->cost);
}

void ServerLink::noteHandlerEnded() const noexcept {
    if (server_->sheds()) extras_->wait.noteAnswer(now());
}

std::optional<unsigned> ServerLink::askAdviser() const noexcept {
    if (!server_->moveAdviser || draining()) return std::nullopt;
    return server_->moveAdviser->advise(*extras_->cost);
}

bool ServerLink::askShedPolicy() const noexcept {
    return server_->sheds() && extras_->wait.isTooLong(server_->shedPolicies[indexOf(thisGroup)]);
}

Clock::time_point ServerLink::lastArrival() const noexcept {
    return watchesTransfers() ? extras_->wait.lastArrival() : Clock::time_point{};
}

bool ServerLink::hasWaitedTooLongSince(Clock::time_point arrival) const noexcept {
    if (!watchesTransfers() || !server_->sheds()) return false;
    const Clock::time_point time = now();
    return server_->shedPolicies[indexOf(thisGroup)].refuses(time, time - arrival);
}

void countShedRequest() noexcept { shardCounter<&ShardUtilization::requestsShed>().add(); }

// ---- Moving

std::any& ServerLink::carriedState() {
    if (!extras_) extras_.reset(new ConnectionExtras);
    return extras_->carriedState;
}

Result<void> ServerLink::moveTo(Socket& socket, unsigned shard, std::string_view unread) const {
    requireFiber("TcpStream::moveTo");
    if (!socket.isOpen()) return failure(Error::Closed);
    if (!server_) return failure(std::errc::operation_not_supported);
    if (shard >= shardCount()) throw std::out_of_range{"TcpStream::moveTo: there is no shard " + std::to_string(shard)};
    if (draining()) return failure(Error::Stopped);

    TravellingConnection connection{.socket = detach(socket, unread)};
    if (extras_) connection.carriedState = std::exchange(extras_->carriedState, {});
    server_->move(shard, std::move(connection));
    return {};
}

} // namespace pinwheel::detail
