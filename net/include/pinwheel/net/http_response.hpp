#pragma once

#include <pinwheel/core/result.hpp>

#include <string_view>

namespace pinwheel {

namespace detail {
class Responder;
}

/// The answer to one request: set the status and headers, then `send` a whole body or `write` it in pieces. A handler
/// that does neither sends an empty one, or for HEAD says nothing of the length.
///
/// The server adds `Date` and the framing, and leaves out the body for HEAD. What is sent goes out on `flush`, or when
/// the connection next waits for input. An error means that the client has gone, or that no body is wanted. A call that
/// comes too late, such as a second `send`, throws `std::logic_error`. Unless a call says otherwise it never waits. The
/// handler's shard only.
class HttpResponse {
public:
    static constexpr std::string_view plainText = "text/plain; charset=utf-8";

    HttpResponse(const HttpResponse&) = delete;
    HttpResponse& operator=(const HttpResponse&) = delete;

    /// 200 to begin with. Throws `std::invalid_argument` unless it is from 200 to 599.
    HttpResponse& setStatus(int status);
    /// Throws `std::invalid_argument` if the name is no token, if the value has a line break or another control
    /// character, or if the header is the server's own: `Content-Length`, `Transfer-Encoding`, `Connection` or `Date`.
    HttpResponse& addHeader(std::string_view name, std::string_view value);
    /// Ends the connection after this response.
    HttpResponse& closeConnection() noexcept;

    /// The content type counts only if `addHeader` gave none. Waits.
    Result<void> send(std::string_view body, std::string_view contentType = plainText);
    /// Adds to a body of unknown length, which ends when the handler returns. Waits.
    Result<void> write(std::string_view piece);
    /// Waits.
    Result<void> flush();

private:
    friend detail::Responder;
    explicit HttpResponse(detail::Responder& responder) noexcept : responder_{responder} {}

    detail::Responder& responder_;
};

} // namespace pinwheel
