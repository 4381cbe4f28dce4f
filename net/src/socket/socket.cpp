#include <pinwheel/net/detail/socket/socket.hpp>

#include "platform/socket_platform.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

namespace pinwheel::detail {
namespace {

/// Once a connection is over, as after a reset, `getpeername` refuses to tell what the kernel still knows.
Address formerPeerOf(int fd) noexcept {
    // SO_PEERNAME wants the exact size, which is that of the socket's own address.
    const socklen_t size = socketPlatform().localAddress(fd).size();
    sockaddr_storage storage{};
    if (socketPlatform().getOption(fd, SOL_SOCKET, SO_PEERNAME, &storage, size) != 0) return {};
    return {reinterpret_cast<const sockaddr*>(&storage), size};
}

} // namespace

Result<Socket> Socket::adopt(Descriptor fd, SocketKind kind) {
    Result<Socket> socket = adoptOnSuccess(fd.get(), kind);
    if (socket) (void)fd.release(); // the socket has it
    return socket;
}

Result<Socket> Socket::adoptOnSuccess(int fd, SocketKind kind) {
    Socket socket;
    socket.readiness_ = PINWHEEL_TRY(SocketReadiness::registerSocket(fd, kind));
    socket.fd_ = Descriptor{fd};
    return socket;
}

Result<Descriptor> Socket::create(const Address& address, int type) noexcept {
    return Descriptor::from(socketPlatform().socket(address.data()->sa_family, type));
}

Address Socket::localAddress() const noexcept { return socketPlatform().localAddress(fd()); }

Address peerAddressOf(int fd) noexcept {
    const Address peer = socketPlatform().peerAddress(fd);
    return peer.family() != Address::Family::None ? peer : formerPeerOf(fd);
}

std::size_t unreadBytesOf(int fd) noexcept { return socketPlatform().queuedBytes(fd, SocketPlatform::Queue::Unread); }

std::size_t unsentBytesOf(int fd) noexcept { return socketPlatform().queuedBytes(fd, SocketPlatform::Queue::Unsent); }

std::size_t unacknowledgedBytesOf(int fd) noexcept {
    return socketPlatform().queuedBytes(fd, SocketPlatform::Queue::Unacknowledged);
}

Result<void> resetConnection(int fd) noexcept { return checked(socketPlatform().reset(fd)); }

Result<void> setOption(int fd, int level, int name, int value) noexcept {
    return checked(socketPlatform().setOption(fd, level, name, &value, sizeof value));
}

void setNoDelay(int fd) noexcept { (void)setOption(fd, IPPROTO_TCP, TCP_NODELAY, 1); }

} // namespace pinwheel::detail
