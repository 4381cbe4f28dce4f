#include <pinwheel/net/tcp_listener.hpp>

#include "socket_file.hpp"
#include "stream_access.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

namespace pinwheel {
namespace {

/// Linux reports the errors of a connection that died in the queue as errors of accept.
bool concernsOnlyThatConnection(int error) noexcept {
    return error == ECONNABORTED || error == EPROTO || error == ENETDOWN || error == ENETUNREACH ||
           error == EHOSTDOWN || error == EHOSTUNREACH || error == ENONET;
}

int acceptOne(int listener) noexcept {
    const int fd = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && concernsOnlyThatConnection(errno)) errno = EINTR; // so that the next is tried
    return fd;
}

} // namespace

Result<TcpListener> TcpListener::listen(const Address& address, const ListenOptions& options) {
    Result<detail::Descriptor> fd = detail::Socket::create(address, SOCK_STREAM);
    if (!fd) return failure(fd.error());
    TcpListener listener;
    listener.isTcp_ = address.family() != Address::Family::Unix;
    if (listener.isTcp_) {
        (void)detail::setOption(fd->get(), SOL_SOCKET, SO_REUSEADDR, 1);
        (void)detail::setOption(fd->get(), IPPROTO_TCP, TCP_NODELAY, 1); // its connections inherit this
    }
    if (options.sharePort) {
        if (const auto set = detail::setOption(fd->get(), SOL_SOCKET, SO_REUSEPORT, 1); !set)
            return failure(set.error());
    }
    auto file = detail::bindSocket(fd->get(), SOCK_STREAM, address);
    if (!file) return failure(file.error());
    listener.socketFile_ = std::move(*file);
    if (const auto listens = detail::checked(::listen(fd->get(), options.backlog)); !listens)
        return failure(listens.error());

    Result<detail::Socket> socket = detail::Socket::adopt(std::move(*fd));
    if (!socket) return failure(socket.error());
    listener.socket_ = std::move(*socket);
    return listener;
}

Result<std::optional<detail::Descriptor>> TcpListener::tryAcceptDescriptor() {
    const auto fd = socket_.attempt(detail::input, acceptOne);
    if (!fd) return failure(fd.error());
    if (!*fd) return std::nullopt;
    return detail::Descriptor{static_cast<int>(**fd)};
}

Result<std::optional<TcpStream>> TcpListener::tryAccept() {
    auto fd = tryAcceptDescriptor();
    if (!fd) return failure(fd.error());
    if (!*fd) return std::nullopt;
    return detail::StreamAccess::open({std::move(**fd), isTcp_});
}

Result<TcpStream> TcpListener::accept(Deadline deadline) {
    return socket_.persist(detail::input, deadline, "TcpListener::accept", [this] { return tryAccept(); });
}

Result<detail::LooseConnection> detail::StreamAccess::accept(TcpListener& listener, Deadline deadline) {
    Result<Descriptor> fd = listener.socket_.persist(input, deadline, "TcpListener::accept",
                                                     [&] { return listener.tryAcceptDescriptor(); });
    if (!fd) return failure(fd.error());
    return LooseConnection{std::move(*fd), listener.isTcp_};
}

} // namespace pinwheel
