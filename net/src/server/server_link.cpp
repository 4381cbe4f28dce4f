#include <pinwheel/net/detail/server/server_link.hpp>

#include "server/shared_server_state.hpp"

#include <pinwheel/shard/this_shard.hpp>

#include <stdexcept>
#include <string>

namespace pinwheel::detail {
namespace {

/// Waits in one of a socket's queues until it is woken there, or until `server`, which may be null, begins to drain.
[[gnu::always_inline]] inline Result<void> waitForSocketOrDrain(WaitQueue& socketWaiters, SharedServerState* server,
                                                                Deadline deadline, const char* what) {
    Waiter forSocket;
    Waiter forDrain;
    forDrain.follow(forSocket);
    socketWaiters.push(forSocket);
    if (server != nullptr) server->drain.addIdleWaiter(forDrain);
    return wait(forSocket, deadline, what);
}

} // namespace

bool ServerLink::draining() const noexcept { return server_ && server_->drain.hasBegun(); }

bool ServerLink::pollDrain() const { return server_ && server_->drain.poll(); }

Result<void> ServerLink::checkMayIdle(Socket& socket) const {
    if (!draining()) return {};
    if (!socket.isOpen()) return failure(Error::Closed);
    socket.readiness().askKernelAgain(input); // the handler may look for a last request
    return failure(Error::Stopped);
}

Result<void> ServerLink::awaitRequest(Socket& socket, Deadline deadline) const {
    constexpr const char* what = "TcpStream::awaitRequest";
    requireFiber(what);
    for (;;) {
        if (!socket.isOpen()) return failure(Error::Closed);
        if (draining()) return checkMayIdle(socket);
        if (socket.readiness().isReadable()) return {};
        PINWHEEL_TRY(waitForSocketOrDrain(socket.readiness().waiters(input), server_.get(), deadline, what));
    }
}

Result<void> ServerLink::waitForOutputOrDrain(Socket& socket, Deadline deadline, const char* what) const {
    return waitForSocketOrDrain(socket.readiness().waiters(output), server_.get(), deadline, what);
}

Result<void> ServerLink::moveTo(Socket& socket, unsigned shard, std::string_view unread) const {
    requireFiber("TcpStream::moveTo");
    if (!socket.isOpen()) return failure(Error::Closed);
    if (!server_) return failure(std::errc::operation_not_supported);
    if (shard >= shardCount()) throw std::out_of_range{"TcpStream::moveTo: there is no shard " + std::to_string(shard)};
    if (draining()) return failure(Error::Stopped);

    DetachedConnection connection{.kind = socket.readiness().kind(), .unread = std::string{unread}};
    connection.unread += socket.readiness().putBackBytes(); // left from an earlier move
    connection.fd = socket.release();
    server_->handOver(shard, std::move(connection));
    return {};
}

} // namespace pinwheel::detail
