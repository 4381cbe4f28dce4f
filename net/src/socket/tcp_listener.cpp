#include <pinwheel/net/tcp_listener.hpp>

#include "platform/socket_platform.hpp"
#include "socket/adoption.hpp"
#include "socket/socket_file.hpp"
#include "socket/stream_access.hpp"

#include <netinet/in.h>

namespace pinwheel {
namespace {

/// Linux reports the errors of a connection that died in the queue as errors of accept.
bool concernsOnlyThatConnection(int error) noexcept {
    return error == ECONNABORTED || error == EPROTO || error == ENETDOWN || error == ENETUNREACH ||
           error == EHOSTDOWN || error == EHOSTUNREACH || error == ENONET;
}

int acceptOne(int listener) noexcept {
    const int fd = detail::socketPlatform().accept(listener);
    if (fd < 0 && concernsOnlyThatConnection(errno)) errno = EINTR; // so that the next connection is tried
    return fd;
}

Result<void> prepareListener(int fd, const Address& address, const ListenOptions& options) noexcept {
    // The listener still works without any of these three options, so their errors are dropped.
    if (address.family() != Address::Family::Unix) {
        (void)detail::setOption(fd, SOL_SOCKET, SO_REUSEADDR, 1);
        detail::setNoDelay(fd); // connections inherit it
    }
    if (address.family() == Address::Family::Ipv6)
        (void)detail::setOption(fd, IPPROTO_IPV6, IPV6_V6ONLY, options.ipv6Only ? 1 : 0);

    if (options.sharePort) PINWHEEL_TRY(detail::setOption(fd, SOL_SOCKET, SO_REUSEPORT, 1));
    return detail::applyOptions(fd, options.socket);
}

} // namespace

TcpListener& TcpListener::operator=(TcpListener&& other) noexcept {
    socketFile_ = std::move(other.socketFile_);
    socket_ = std::move(other.socket_);
    connectionKind_ = other.connectionKind_;
    isAdopted_ = other.isAdopted_;
    queueMayLackNoDelay_ = other.queueMayLackNoDelay_;
    return *this;
}

Result<TcpListener> TcpListener::listen(const Address& address, const ListenOptions& options) {
    if (options.inherit) {
        std::optional<TcpListener> inherited = PINWHEEL_TRY(detail::takeInherited(address));
        if (inherited) {
            PINWHEEL_TRY(detail::applyOptions(inherited->fd(), options.socket));
            return std::move(*inherited);
        }
    }

    detail::Descriptor fd = PINWHEEL_TRY(detail::Socket::create(address, SOCK_STREAM));
    PINWHEEL_TRY(prepareListener(fd.get(), address, options));

    TcpListener listener;
    listener.connectionKind_ = detail::streamKindOf(address);
    listener.socketFile_ = PINWHEEL_TRY(detail::bindSocket(fd.get(), SOCK_STREAM, address));
    PINWHEEL_TRY(detail::checked(detail::socketPlatform().listen(fd.get(), options.backlog)));
    listener.socket_ = PINWHEEL_TRY(detail::Socket::adopt(std::move(fd), detail::SocketKind::Listener));
    return listener;
}

Result<TcpListener> TcpListener::adopt(int fd) {
    PINWHEEL_TRY(detail::checkIsListener(fd));
    PINWHEEL_TRY(detail::checked(detail::socketPlatform().adopt(fd)));

    TcpListener listener;
    listener.socket_ = PINWHEEL_TRY(detail::Socket::adoptOnSuccess(fd, detail::SocketKind::Listener));
    listener.connectionKind_ = detail::streamKindOf(listener.localAddress());
    listener.isAdopted_ = true;
    listener.queueMayLackNoDelay_ = listener.connectionKind_ == detail::SocketKind::Tcp;
    if (listener.queueMayLackNoDelay_) detail::setNoDelay(fd);
    return listener;
}

Result<std::optional<detail::DetachedConnection>> detail::StreamAccess::tryAccept(TcpListener& listener) {
    const std::optional<std::size_t> fd = PINWHEEL_TRY(listener.socket_.attempt(input, acceptOne));
    if (!fd) {
        listener.queueMayLackNoDelay_ = false;
        return std::nullopt;
    }
    if (listener.queueMayLackNoDelay_) setNoDelay(static_cast<int>(*fd));
    return DetachedConnection{Descriptor{static_cast<int>(*fd)}, listener.connectionKind_};
}

Result<detail::DetachedConnection> detail::StreamAccess::accept(TcpListener& listener, Deadline deadline) {
    constexpr const char* what = "TcpListener::accept";
    maybeYieldBefore(what, Cost::SystemCall);
    return listener.socket_.retryUntilReady(input, deadline, what, [&] { return tryAccept(listener); });
}

Result<std::optional<TcpStream>> TcpListener::tryAccept() {
    std::optional<detail::DetachedConnection> connection = PINWHEEL_TRY(detail::StreamAccess::tryAccept(*this));
    if (!connection) return std::nullopt;
    return detail::StreamAccess::open(std::move(*connection));
}

Result<TcpStream> TcpListener::accept(Deadline deadline) {
    constexpr const char* what = "TcpListener::accept";
    detail::maybeYieldBefore(what, detail::Cost::SystemCall);
    return socket_.retryUntilReady(detail::input, deadline, what, [this] { return tryAccept(); });
}

} // namespace pinwheel
