#pragma once

#include <pinwheel/core/result.hpp>

#include <cstdint>
#include <exception>
#include <string_view>

namespace pinwheel {

class File;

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
    /// As `addHeader`, in place of any others of the same name. An empty `Content-Type` means that there is none.
    HttpResponse& setHeader(std::string_view name, std::string_view value);
    /// Adds a field that follows the body, at any time until the response is complete: so before `send`, or between
    /// writes. It throws as `addHeader` does. Trailers are dropped after a body that has begun with a length and with
    /// no trailer, where no body is wanted, and in HTTP/1.0.
    HttpResponse& addTrailer(std::string_view name, std::string_view value);
    /// Announces the length of a body that `write` and `sendFile` will give in pieces. More bytes than that throw
    /// `std::logic_error`, and fewer cut the response short. For HEAD, it is all that a handler need give.
    HttpResponse& setContentLength(std::uint64_t length);
    /// Forgets the status, the headers, the trailers and the length, and any answer of the server's own, such as a 404.
    HttpResponse& reset();
    /// Ends the connection after this response. It may be called even after the body has begun. In HTTP/2, the
    /// other requests that are under way finish too.
    HttpResponse& closeConnection() noexcept;

    /// Sends the head and the whole body, with its length. Waits.
    ///
    /// `contentType` counts only if `addHeader` gave none, and an empty one is left out. Where no body is wanted, the
    /// body is dropped, and that is no error.
    Result<void> send(std::string_view body, std::string_view contentType = plainText);
    /// Adds to a body that ends with `finish`, or when the handler returns. The first call sends the head. Waits.
    ///
    /// Gives `Error::Closed` if no body is wanted, so that a handler that writes without end stops. After a write that
    /// failed or was cancelled, it gives `std::errc::broken_pipe`.
    Result<void> write(std::string_view piece);
    /// Sends `length` bytes of the file, from `offset`. Alone, that is the whole body, as with `send`. After
    /// `setContentLength` or `write` it is one more piece. The content type defaults to `application/octet-stream`.
    ///
    /// If the file cannot be read, the response is cut short. One that ends early gives `Error::EndOfStream`. Waits.
    Result<void> sendFile(const File& file, std::uint64_t offset, std::uint64_t length);
    /// Sends what has been gathered so far. Before any `send` or `write`, it begins a body in pieces. Waits.
    Result<void> flush();

    /// Completes the response and sends it, so that the handler can go on while the client has its answer. It also ends
    /// `cancelOnDisconnect`. A body short of its length gives `std::errc::message_size`. Valid more than once. Waits.
    Result<void> finish();
    /// Ends the connection, or in HTTP/2 the stream, in such a way that the client cannot take the response for a whole
    /// one. It does nothing to a response that is complete. Later writes give `std::errc::broken_pipe`.
    void abort() noexcept;

    /// Answers 101 with the headers so far, and hands over the connection, with the bytes that were not yet read. It
    /// gives a `Result<AnyStream>`, and needs `<pinwheel/net/any_stream.hpp>`. It also ends `cancelOnDisconnect`.
    ///
    /// Unless `HttpRequest::offeredUpgrades` has `protocol`, and any body has been read, it gives
    /// `std::errc::protocol_not_supported`. The answer is then 426, unless the handler gives another. Waits.
    [[nodiscard]] inline auto upgrade(std::string_view protocol);

    /// The status that was sent, or will be. It is 499 if the client left before there was one.
    [[nodiscard]] int status() const noexcept;
    /// The bytes of the body that the connection has taken, or that the server's own answer will have.
    [[nodiscard]] std::uint64_t bytesSent() const noexcept;
    /// Whether it is too late to change the status and the headers.
    [[nodiscard]] bool hasBegun() const noexcept;
    /// Whether the response can no longer be whole: it was aborted, its handler failed in it, or the client has gone.
    [[nodiscard]] bool isCutShort() const noexcept;
    /// For middleware, after `next()`: the exception that ended the handler or an inner middleware, if any.
    [[nodiscard]] std::exception_ptr failure() const noexcept;

private:
    friend detail::Responder;
    explicit HttpResponse(detail::Responder& responder) noexcept : responder_{responder} {}

    detail::Responder& responder_;
};

} // namespace pinwheel
