#pragma once

#include <pinwheel/core/result.hpp>

#include <string_view>

namespace pinwheel {

namespace detail {
class Responder;
}

/// The answer to one request. Set the status and the headers, then `send` a whole body or `write` it in pieces.
///
///     Result<void> listNames(const HttpRequest&, HttpResponse& response) {
///         response.addHeader("Cache-Control", "no-store");
///         for (const std::string& name : names()) PINWHEEL_TRY(response.write(name + "\n"));
///         return {};
///     }
///
/// A handler that does neither sends an empty body, or for HEAD says nothing of the length. The server adds `Date` and
/// the framing, and leaves out the body for HEAD, 204, 205 and 304. What is sent is gathered, and goes out on `flush`,
/// when the buffer is full, or when the connection next waits for input.
///
/// An error means that the client has gone, or that no body is wanted. A call that comes too late, such as a second
/// `send`, throws `std::logic_error`. Unless a call says otherwise it never waits. The handler's shard only.
class HttpResponse {
public:
    /// The content type of a body that is given no other.
    static constexpr std::string_view plainText = "text/plain; charset=utf-8";

    HttpResponse(const HttpResponse&) = delete;
    HttpResponse& operator=(const HttpResponse&) = delete;

    /// The status is 200 unless this sets another. Throws `std::invalid_argument` unless it is from 200 to 599.
    HttpResponse& setStatus(int status);
    /// Adds a header, after any others of the same name.
    ///
    /// Throws `std::invalid_argument` if the name is no token, if the value has a line break or another control
    /// character, or if the header is the server's own: `Content-Length`, `Transfer-Encoding`, `Connection` or `Date`.
    HttpResponse& addHeader(std::string_view name, std::string_view value);
    /// Ends the connection after this response. It may be called even after the body has begun.
    HttpResponse& closeConnection() noexcept;

    /// Sends the head and the whole body, with its length. Waits.
    ///
    /// `contentType` counts only if `addHeader` gave none, and an empty one is left out. Where no body is wanted, the
    /// body is dropped, and that is no error.
    Result<void> send(std::string_view body, std::string_view contentType = plainText);
    /// Adds to a body of unknown length, which ends when the handler returns. The first call sends the head. Waits.
    ///
    /// Gives `Error::Closed` if no body is wanted, so that a handler that writes without end stops. After a write that
    /// failed or was cancelled, it gives `std::errc::broken_pipe`.
    Result<void> write(std::string_view piece);
    /// Sends what has been gathered so far. Before any `send` or `write`, it begins a body of unknown length. Waits.
    Result<void> flush();

private:
    friend detail::Responder;
    explicit HttpResponse(detail::Responder& responder) noexcept : responder_{responder} {}

    detail::Responder& responder_;
};

} // namespace pinwheel
