#include <pinwheel/net/detail/server/server_link.hpp>

#include "server/shared_server_state.hpp"

#include <pinwheel/shard/this_shard.hpp>

#include <stdexcept>
#include <string>

namespace pinwheel::detail {

bool ServerLink::draining() const noexcept { return server_ && server_->drain.hasBegun(); }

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

        Waiter forInput;
        Waiter forDrain;
        forDrain.follow(forInput);
        socket.readiness().waiters(input).push(forInput);
        if (server_) server_->drain.addIdleWaiter(forDrain);
        const Result<void> woken = wait(forInput, deadline, what);
        if (!woken) return woken;
    }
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
