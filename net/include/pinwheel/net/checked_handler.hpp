#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/net/http_router.hpp>
#include <pinwheel/net/tcp_server.hpp>

#include <concepts>
#include <functional>
#include <utility>

namespace pinwheel {

/// Makes a route's handler from a function that returns its errors, which a plain HttpHandler would ignore.
///
///     Result<void> showStock(const HttpRequest& request, HttpResponse& response) {
///         const std::string count = PINWHEEL_TRY(askWarehouse(request.param("item")));
///         return response.send(count);
///     }
///     routes.get("/stock/{item}", checkedHandler(showStock));
///
/// A returned error is thrown as `std::system_error`. So it goes to `Config::onUnhandledException`, and the client gets
/// 500, or a reply that is cut short if the body has begun. Some errors are no fault of the server's, and are dropped:
///
/// - A reset, a broken pipe, a timeout or the like, once a write of this response has failed: the client has gone.
///   While the response's connection is sound, the same code must have come from elsewhere, such as a back end.
/// - The `Error::Closed` that `HttpResponse::write` gives when no body is wanted: for HEAD, 204, 205 and 304.
/// - The error of the request's latest `read` or `readAll`. The client gets the status that belongs to it, such as 413.
/// - The error of an upgrade that was refused. After one that succeeded, the ordinary ends of a connection (see below),
///   and the `Error::Closed`, `bad_message` and `message_size` with which a WebSocket ends.
///
/// Never waits; any thread.
[[nodiscard]] HttpHandler checkedHandler(std::function<Result<void>(const HttpRequest&, HttpResponse&)> function);

namespace detail {

/// What `std::bind` gives ignores extra arguments, so a function that can be a handler does not count.
template <typename F>
concept CheckedMiddleware = !std::invocable<F&, const HttpRequest&, HttpResponse&> &&
                            std::is_invocable_r_v<Result<void>, F&, const HttpRequest&, HttpResponse&, HttpNext>;

[[nodiscard]] HttpRouter::Middleware
makeCheckedMiddleware(std::function<Result<void>(const HttpRequest&, HttpResponse&, HttpNext)> function);

} // namespace detail

/// As above, for middleware: a function that takes an HttpNext too. Never waits; any thread.
template <detail::CheckedMiddleware F>
[[nodiscard]] HttpRouter::Middleware checkedHandler(F function) {
    return detail::makeCheckedMiddleware(std::move(function));
}

/// Makes a TcpServer's handler from a function that returns its errors, which a plain handler would ignore.
///
///     TcpServer server{address, checkedHandler([](TcpStream stream) -> Result<void> {
///         return stream.writeAll("hello\n", 10s);
///     })};
///
/// A returned error is thrown as `std::system_error`, and so goes to `Config::onUnhandledException`. The ordinary ends
/// of a connection are dropped instead:
///
/// - The client has left: `connection_reset`, `connection_aborted`, `broken_pipe` or `not_connected` of `std::errc`, or
///   `Error::EndOfStream`, which a TlsStream also gives for a peer that left without a closing message.
/// - The client is silent, takes nothing, or cannot be reached: `timed_out`, `host_unreachable`, `network_unreachable`.
/// - The server drains: `Error::Stopped`, as from `awaitRequest`.
///
/// The function owns the stream, so only the code can be judged, and a code does not say which socket gave it. A back
/// end's reset or timeout is therefore dropped too. To have one reported, throw a `std::system_error` yourself.
/// Other errors, such as a refused connection, a failed TLS handshake or `Error::Closed`, are always reported.
///
/// Never waits; any thread.
[[nodiscard]] TcpServer::Handler checkedHandler(std::function<Result<void>(TcpStream)> function);

} // namespace pinwheel
