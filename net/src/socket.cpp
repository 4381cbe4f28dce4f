#include <pinwheel/net/detail/socket.hpp>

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

} // namespace

Result<Socket> Socket::adopt(Descriptor fd) {
    auto state = watchDescriptor(fd.get());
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

Address peerAddressOf(int fd) noexcept { return nameOf(fd, getpeername); }

std::size_t unsentBytesOf(int fd) noexcept {
    int count = 0;
    return ioctl(fd, SIOCOUTQNSD, &count) == 0 ? static_cast<std::size_t>(count) : 0;
}

Result<void> setOption(int fd, int level, int name, int value) noexcept {
    return checked(setsockopt(fd, level, name, &value, sizeof value));
}

} // namespace pinwheel::detail
