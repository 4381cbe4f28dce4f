#pragma once

#include "http/h1/body_reader.hpp"
#include "http/h1/connection_peer.hpp"
#include "http/h1/pooled_exchange.hpp"
#include "http/parking.hpp"
#include "http/request_meter.hpp"
#include "http/transport.hpp"

#include <pinwheel/net/http_server.hpp>

#include <cstdint>
#include <memory>

namespace pinwheel::detail {

/// Serves the requests of one HTTP/1 connection, in order.
///
/// Pipelined responses should share a system call, so a response is only gathered in the stream's buffer. But a client
/// may send nothing more until it has its answer. So the stream is flushed before every wait for input, and before the
/// close.
class HttpConnection : NonCopyable {
public:
    enum class FirstRequest : std::uint8_t {
        MayNotCome, ///< The connection is idle until it does, so a drain closes it.
        IsDue,      ///< It is waited for as if it had begun, even in a drain.
    };

    HttpConnection(HttpService& service, Transport transport, IdleState idle = {});
    /// Goes on where a parked one left off.
    HttpConnection(HttpService& service, ParkedHttp& parked);
    /// Returns when the connection has ended, or has parked. Waits.
    [[nodiscard]] Parking run(FirstRequest first);
    /// After `run`, if the client has sent HTTP/2's preface: the stream, with that still in its buffer. Otherwise null.
    [[nodiscard]] HttpStream* streamForHttp2() noexcept { return beginsHttp2_ ? &stream_ : nullptr; }

private:
    /// What becomes of the connection after a request.
    enum class Next : std::uint8_t {
        KeepOpen,
        Close,           ///< The client will send nothing more.
        CloseGracefully, ///< The client may still be sending, so a plain close could destroy the last response.
        Abandon,         ///< Nothing more can be delivered, or another protocol has the connection.
    };

    /// Closes the connection if it has been idle for too long, or if the server drains.
    [[nodiscard]] IdleEnd awaitInput();
    /// Parks the connection for a move, if the server advises one. Waits.
    [[nodiscard]] Parking leaveIfAdvised();
    /// Between two requests. Waits.
    [[nodiscard]] Result<void> flush();
    void closeIdle();
    void close(Next how);
    /// Over plain TCP. Never waits.
    void trySendWithTheEnd();

    void letOthersRun();
    [[nodiscard]] Next serveRequest(PooledExchange& pooled);
    /// Never gives `Partial`.
    [[nodiscard]] Refusable<HeadParser::Progress> receiveHead(HeadParser& parser);
    [[nodiscard]] Refusable<HeadParser::Progress> receiveRestOfHead(HeadParser& parser);
    [[nodiscard]] Refusable<HeadParser::Progress> parseBuffered(HeadParser& parser);
    [[nodiscard]] Next answer(PooledExchange& pooled);
    [[nodiscard]] Next skipRestOfBody(BodyReader& reader);
    [[nodiscard]] Next refuse(PooledExchange& pooled, Refusal refusal);

    HttpService& service_;
    HttpStream stream_;
    const ServerLink& link_ = stream_.inner().server();
    ConnectionPeer peer_{stream_.inner()};
    IdleState idle_;
    RequestMeter meter_;
    bool beginsHttp2_ = false;
};

} // namespace pinwheel::detail
