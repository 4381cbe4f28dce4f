#pragma once

#include "socket/stream_access.hpp"

#include <pinwheel/net/buffered_stream.hpp>
#include <pinwheel/net/tcp_stream.hpp>
#include <pinwheel/net/tls_stream.hpp>

#include <variant>

namespace pinwheel::detail {

/// HTTP is the same over plain TCP and over TLS. This makes either one Stream, so that the rest is compiled once.
class Transport {
public:
    explicit Transport(TcpStream stream) noexcept : stream_{std::move(stream)} {}
#ifdef PINWHEEL_TLS
    explicit Transport(TlsStream stream) noexcept : stream_{std::move(stream)} {}
#endif

    /// For questions to the kernel. -1 after `close`.
    [[nodiscard]] int fd() const noexcept {
#ifdef PINWHEEL_TLS
        if (const TlsStream* secure = std::get_if<TlsStream>(&stream_)) return StreamAccess::tcpOf(*secure).fd();
#endif
        return std::get_if<TcpStream>(&stream_)->fd();
    }
    /// No less than what has been received, and not yet read.
    [[nodiscard]] std::size_t mostBytesUnread() const noexcept {
        constexpr std::size_t mostBytesInTls = std::size_t{64} * 1024; // more than OpenSSL takes ahead of its reader
        return unreadBytesOf(fd()) + mostBytesInTls;
    }
    /// The connection beneath any TLS.
    [[nodiscard]] TcpStream& tcp() noexcept {
#ifdef PINWHEEL_TLS
        if (TlsStream* secure = std::get_if<TlsStream>(&stream_)) return StreamAccess::tcpOf(*secure);
#endif
        return *std::get_if<TcpStream>(&stream_);
    }
    [[nodiscard]] SocketReadiness& readiness() noexcept { return StreamAccess::socketOf(tcp()).readiness(); }
    [[nodiscard]] const ServerLink& server() noexcept { return StreamAccess::serverOf(tcp()); }
    /// Whether nothing but the socket needs the shard. TLS may have work of its own under way.
    [[nodiscard]] bool isAtRest() noexcept {
#ifdef PINWHEEL_TLS
        if (TlsStream* secure = tls()) return StreamAccess::isAtRest(*secure);
#endif
        return true;
    }
    /// Null for plain TCP.
    [[nodiscard]] TlsStream* tls() noexcept {
#ifdef PINWHEEL_TLS
        return std::get_if<TlsStream>(&stream_);
#else
        return nullptr;
#endif
    }

    Result<std::size_t> read(std::span<char> buffer, Deadline deadline) {
        return visit([&](auto& stream) { return stream.read(buffer, deadline); });
    }
    Result<std::optional<std::size_t>> tryRead(std::span<char> buffer) {
        return visit([&](auto& stream) { return stream.tryRead(buffer); });
    }
    Result<std::size_t> write(std::string_view bytes, Deadline deadline) {
        return visit([&](auto& stream) { return stream.write(bytes, deadline); });
    }
    Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) {
        return visit([&](auto& stream) { return stream.tryWrite(bytes); });
    }
    Result<void> writeAll(std::string_view bytes, Deadline deadline) {
        return visit([&](auto& stream) { return stream.writeAll(bytes, deadline); });
    }
    Result<void> awaitRequest(Deadline deadline) {
        return visit([&](auto& stream) { return stream.awaitRequest(deadline); });
    }
    Result<void> shutdownWrite(Deadline deadline) {
        return visit([&](auto& stream) { return stream.shutdownWrite(deadline); });
    }
    void close() {
        visit([](auto& stream) { stream.close(); });
    }
    [[nodiscard]] bool isReadable() const {
        return std::visit([](const auto& stream) { return stream.isReadable(); }, stream_);
    }
    [[nodiscard]] bool draining() const {
        return std::visit([](const auto& stream) { return stream.draining(); }, stream_);
    }

private:
    template <typename F>
    std::invoke_result_t<F, TcpStream&> visit(F function) {
        return std::visit(function, stream_);
    }

#ifdef PINWHEEL_TLS
    std::variant<TcpStream, TlsStream> stream_;
#else
    std::variant<TcpStream> stream_;
#endif
};

using HttpStream = BufferedStream<Transport>;

} // namespace pinwheel::detail
