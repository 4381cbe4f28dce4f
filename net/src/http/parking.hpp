#pragma once

// When an HTTP connection gives up its fiber, and what it keeps. `server/parked_connection.hpp` has the server's
// side.

#include "http/transport.hpp"
#include "server/parked_connection.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace pinwheel::detail {

/// How far a connection has got in waiting for a request. Blank lines must not keep it open, so both of these count
/// from the last response.
struct IdleState {
    std::optional<Deadline> until = {}; ///< Empty until the first wait.
    std::size_t blankBytes = 0;
    bool mayBeginHttp2 = false; ///< Only a plain connection may, in place of its first request.
};

/// What HTTP/2 must keep between requests. HTTP/1 has nothing of the kind.
class ParkedProtocol : NonCopyable {
public:
    virtual ~ParkedProtocol() = default;
};

class ParkedHttp final : public ParkedConnection {
public:
    /// Takes `transport`, unless there is no memory, and then gives null. `unread` is input from beyond any TLS.
    [[nodiscard]] static std::unique_ptr<ParkedHttp> tryMake(Transport& transport, const IdleState& idle,
                                                             std::string_view unread = {}) noexcept;

    ParkedHttp(Transport&& itsTransport, const IdleState& itsIdle, std::unique_ptr<std::string> itsUnread) noexcept
        : transport{std::move(itsTransport)}, idle{itsIdle}, unread{std::move(itsUnread)} {}

    [[nodiscard]] TcpStream& tcp() noexcept override { return transport.tcp(); }
    [[nodiscard]] Deadline idleUntil() const noexcept override { return idle.until.value_or(Deadline{}); }

    Transport transport;
    IdleState idle;
    std::unique_ptr<std::string> unread;      ///< Null for none. Only a connection that moves has any.
    std::unique_ptr<ParkedProtocol> protocol; ///< Null for HTTP/1.
};

/// Whether the connection could do without the calling fiber, and without its shard.
[[nodiscard]] inline bool mayPark(Transport& transport) noexcept {
    return mayPark(transport.tcp()) && transport.isAtRest();
}

/// What ends a wait for a request.
struct IdleEnd {
    bool hasInput = false;                        ///< If not, the connection has parked, or should close.
    std::unique_ptr<ParkedHttp> parked = nullptr; ///< It has taken the transport.
};

/// Waits for input, for at most `timeout` since the connection went idle. It parks the connection after a short
/// silence, so a client that keeps sending pays nothing for parking.
[[nodiscard]] IdleEnd awaitInputOrPark(Transport& transport, IdleState& idle, Duration timeout);

} // namespace pinwheel::detail
