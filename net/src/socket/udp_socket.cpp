#include <pinwheel/net/udp_socket.hpp>

#include "platform/socket_platform.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <array>

namespace pinwheel {
namespace {

Result<detail::Descriptor> createDatagramSocket(const Address& address) noexcept {
    if (address.family() == Address::Family::Unix) return failure(std::errc::address_family_not_supported);
    return detail::Socket::create(address, SOCK_DGRAM);
}

} // namespace

Result<UdpSocket> UdpSocket::adopt(detail::Descriptor fd) {
    UdpSocket udp;
    udp.socket_ = PINWHEEL_TRY(detail::Socket::adopt(std::move(fd), detail::SocketKind::Datagram));
    return udp;
}

Result<UdpSocket> UdpSocket::bind(const Address& address, const BindOptions& options) {
    detail::Descriptor fd = PINWHEEL_TRY(createDatagramSocket(address));
    if (options.sharePort) PINWHEEL_TRY(detail::setOption(fd.get(), SOL_SOCKET, SO_REUSEPORT, 1));
    PINWHEEL_TRY(detail::checked(detail::socketPlatform().bind(fd.get(), address)));
    return adopt(std::move(fd));
}

Result<UdpSocket> UdpSocket::connect(const Address& peer) {
    detail::Descriptor fd = PINWHEEL_TRY(createDatagramSocket(peer));
    PINWHEEL_TRY(detail::checked(detail::socketPlatform().connect(fd.get(), peer)));
    return adopt(std::move(fd));
}

Result<std::optional<std::size_t>> UdpSocket::tryReceiveMany(std::span<IncomingDatagram> datagrams) {
    if (datagrams.empty()) return 0;
    const auto count = static_cast<unsigned>(std::min(datagrams.size(), maxBatch));
    std::array<mmsghdr, maxBatch> headers;
    std::array<iovec, maxBatch> vectors;
    std::array<sockaddr_in6, maxBatch> senders;
    for (unsigned i = 0; i < count; ++i) {
        vectors[i] = {datagrams[i].buffer.data(), datagrams[i].buffer.size()};
        headers[i] = {
            {.msg_name = &senders[i], .msg_namelen = sizeof senders[i], .msg_iov = &vectors[i], .msg_iovlen = 1}};
    }
    const auto received = socket_.attempt(
        detail::input, [&](int fd) { return detail::socketPlatform().receiveMessages(fd, {headers.data(), count}); });
    if (!received || !*received) return received;
    for (std::size_t i = 0; i < **received; ++i) {
        datagrams[i].size = headers[i].msg_len;
        datagrams[i].truncated = (headers[i].msg_hdr.msg_flags & MSG_TRUNC) != 0;
        datagrams[i].from = {reinterpret_cast<const sockaddr*>(&senders[i]), headers[i].msg_hdr.msg_namelen};
    }
    return received;
}

Result<std::optional<std::size_t>> UdpSocket::trySendMany(std::span<const OutgoingDatagram> datagrams) {
    const auto count = static_cast<unsigned>(std::min(datagrams.size(), maxBatch));
    std::array<mmsghdr, maxBatch> headers;
    std::array<iovec, maxBatch> vectors;
    for (unsigned i = 0; i < count; ++i) {
        const auto& [bytes, to] = datagrams[i];
        vectors[i] = {const_cast<char*>(bytes.data()), bytes.size()};
        void* name = to.size() != 0 ? const_cast<sockaddr*>(to.data()) : nullptr;
        headers[i] = {{.msg_name = name, .msg_namelen = to.size(), .msg_iov = &vectors[i], .msg_iovlen = 1}};
    }
    return socket_.attempt(detail::output,
                           [&](int fd) { return detail::socketPlatform().sendMessages(fd, {headers.data(), count}); });
}

Result<std::size_t> UdpSocket::receiveMany(std::span<IncomingDatagram> datagrams, Deadline deadline) {
    constexpr const char* what = "UdpSocket::receive";
    detail::maybeYieldBefore(what, detail::Cost::SystemCall);
    return socket_.retryUntilReady(detail::input, deadline, what, [&] { return tryReceiveMany(datagrams); });
}

Result<std::size_t> UdpSocket::sendMany(std::span<const OutgoingDatagram> datagrams, Deadline deadline) {
    constexpr const char* what = "UdpSocket::send";
    const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
    return socket_.retryUntilReady(detail::output, deadline, what, [&] { return trySendMany(datagrams); });
}

Result<std::optional<IncomingDatagram>> UdpSocket::tryReceive(std::span<char> buffer) {
    IncomingDatagram datagram{buffer};
    const std::optional<std::size_t> count = PINWHEEL_TRY(tryReceiveMany({&datagram, 1}));
    if (!count) return std::nullopt;
    return datagram;
}

Result<IncomingDatagram> UdpSocket::receive(std::span<char> buffer, Deadline deadline) {
    constexpr const char* what = "UdpSocket::receive";
    detail::maybeYieldBefore(what, detail::Cost::SystemCall);
    return socket_.retryUntilReady(detail::input, deadline, what, [&] { return tryReceive(buffer); });
}

Result<bool> UdpSocket::trySend(std::string_view bytes, const Address& to) {
    const std::optional<std::size_t> count = PINWHEEL_TRY(trySendMany(std::array{OutgoingDatagram{bytes, to}}));
    return count.has_value();
}

Result<void> UdpSocket::send(std::string_view bytes, const Address& to, Deadline deadline) {
    PINWHEEL_TRY(sendMany(std::array{OutgoingDatagram{bytes, to}}, deadline));
    return {};
}

} // namespace pinwheel
