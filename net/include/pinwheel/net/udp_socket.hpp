#pragma once

#include <pinwheel/net/detail/socket/socket.hpp>
#include <pinwheel/net/socket_options.hpp>

#include <span>
#include <string_view>

namespace pinwheel {

/// Room for one datagram, and then what came.
struct IncomingDatagram {
    std::span<char> buffer; ///< The caller's memory, which a receive fills.
    std::size_t size = 0;   ///< How many bytes came. Zero is an empty datagram, not an end.
    bool truncated = false; ///< The datagram was longer than the buffer, and the rest is lost.
    Address from = {};      ///< The sender.

    /// The part of the buffer that was filled.
    [[nodiscard]] std::string_view bytes() const noexcept { return {buffer.data(), size}; }
};

/// One datagram for `UdpSocket::sendMany`.
struct OutgoingDatagram {
    std::string_view bytes; ///< Must stay valid until the call returns.
    Address to = {};        ///< The receiver; no address, for the peer of a connected socket.
};

/// How a UdpSocket binds. A plain value.
struct BindOptions {
    /// Lets each shard bind its own socket to one port (`SO_REUSEPORT`).
    bool sharePort = false;
};

/// Datagrams over IPv4 or IPv6.
///
/// An error, such as a refusal of something sent earlier, ends one call and not the socket. A `try...` call gives
/// nothing for "would block". Unless a call says otherwise it never waits. Its reactor's thread only.
///
///     UdpSocket socket = PINWHEEL_TRY(UdpSocket::bind(address));
///     std::array<char, 1500> buffer;
///     const IncomingDatagram datagram = PINWHEEL_TRY(socket.receive(buffer));
///     PINWHEEL_TRY(socket.send(datagram.bytes(), datagram.from));
class UdpSocket {
public:
    /// The most datagrams that one call moves.
    static constexpr std::size_t maxBatch = 64;

    /// A closed socket.
    UdpSocket() = default;
    /// A socket that receives at `address`, from any sender. Port 0 takes any free port.
    [[nodiscard]] static Result<UdpSocket> bind(const Address& address, const BindOptions& options = {});
    /// A socket that talks to `peer` alone.
    [[nodiscard]] static Result<UdpSocket> connect(const Address& peer);

    /// Receives one datagram into `buffer`. Waits.
    [[nodiscard]] Result<IncomingDatagram> receive(std::span<char> buffer, Deadline deadline = {});
    /// As `receive`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<IncomingDatagram>> tryReceive(std::span<char> buffer);
    /// Sends one datagram to `to`. Success does not show that it arrives. Waits, and may yield after the send.
    [[nodiscard]] Result<void> send(std::string_view bytes, const Address& to, Deadline deadline = {});
    /// As above, to the peer of a connected socket.
    [[nodiscard]] Result<void> send(std::string_view bytes, Deadline deadline = {}) {
        return send(bytes, Address{}, deadline);
    }
    /// As `send`, but gives false for "would block".
    [[nodiscard]] Result<bool> trySend(std::string_view bytes, const Address& to = {});

    /// Fills at least one of the datagrams, in one system call, and gives how many. Waits.
    [[nodiscard]] Result<std::size_t> receiveMany(std::span<IncomingDatagram> datagrams, Deadline deadline = {});
    /// As `receiveMany`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryReceiveMany(std::span<IncomingDatagram> datagrams);
    /// Sends at least one of the datagrams, in one system call, and gives how many. Waits.
    [[nodiscard]] Result<std::size_t> sendMany(std::span<const OutgoingDatagram> datagrams, Deadline deadline = {});
    /// As `sendMany`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> trySendMany(std::span<const OutgoingDatagram> datagrams);

    /// Ends the waits of other fibers with `Error::Closed`.
    void close() noexcept { socket_ = {}; }
    /// Whether a receive would not wait.
    [[nodiscard]] bool isReadable() const { return socket_.readiness().isReadable(); }
    /// Applies the options that are set, and stops at the first that the kernel refuses.
    [[nodiscard]] Result<void> setOptions(const SocketOptions& options) const {
        return detail::applyOptions(fd(), options);
    }
    /// With the real port, if port 0 was asked for. No address once closed.
    [[nodiscard]] Address localAddress() const noexcept { return socket_.localAddress(); }
    /// For socket options that have no call here. -1 once closed.
    [[nodiscard]] int fd() const noexcept { return socket_.fd(); }

private:
    /// Takes a socket that is bound or connected.
    [[nodiscard]] static Result<UdpSocket> adopt(detail::Descriptor fd);

    detail::Socket socket_;
};

} // namespace pinwheel
