#include <pinwheel/net/detail/socket/socket.hpp>

#include <linux/sockios.h>
#include <sys/ioctl.h>

namespace pinwheel::detail {
namespace {

Address nameOf(int fd, int (*ask)(int, sockaddr*, socklen_t*)) noexcept {
    sockaddr_storage storage{};
    socklen_t size = sizeof storage;
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    return ask(fd, address, &size) == 0 ? Address{address, size} : Address{};
}

/// Once a connection is over, as after a reset, `getpeername` refuses to tell what the kernel still knows.
Address formerPeerOf(int fd) noexcept {
    // SO_PEERNAME wants the exact size, which is that of the socket's own address.
    socklen_t size = nameOf(fd, getsockname).size();
    sockaddr_storage storage{};
    if (getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &storage, &size) != 0) return {};
    return {reinterpret_cast<const sockaddr*>(&storage), size};
}

/// Zero for a socket that has no such count.
std::size_t byteCountOf(int fd, unsigned long request) noexcept {
    int count = 0;
    return ioctl(fd, request, &count) == 0 ? static_cast<std::size_t>(count) : 0;
}

} // namespace

Result<Socket> Socket::adopt(Descriptor fd) {
    auto state = registerDescriptor(fd.get());
    if (!state) return failure(state.error());
    Socket socket;
    socket.fd_ = std::move(fd);
    socket.state_ = std::move(*state);
    socket.state_->input.ready = socket.state_->output.ready = true;
    return socket;
}

Result<Descriptor> Socket::create(const Address& address, int type) noexcept {
    return Descriptor::from(::socket(address.data()->sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

Address Socket::localAddress() const noexcept { return nameOf(fd(), getsockname); }

Address peerAddressOf(int fd) noexcept {
    const Address peer = nameOf(fd, getpeername);
    return peer.family() != Address::Family::None ? peer : formerPeerOf(fd);
}

std::size_t unsentBytesOf(int fd) noexcept { return byteCountOf(fd, SIOCOUTQNSD); }

std::size_t unacknowledgedBytesOf(int fd) noexcept { return byteCountOf(fd, SIOCOUTQ); }

Result<void> setOption(int fd, int level, int name, int value) noexcept {
    return checked(setsockopt(fd, level, name, &value, sizeof value));
}

} // namespace pinwheel::detail
