#pragma once

#include <pinwheel/core/time.hpp>
#include <pinwheel/net/address.hpp>
#include <pinwheel/net/detail/http/request_contexts.hpp>
#include <pinwheel/net/detail/http/request_head.hpp>
#include <pinwheel/net/http_field.hpp>
#include <pinwheel/net/tls_context.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel {

namespace detail {
class Exchange;
class Peer;
class RequestBody;
} // namespace detail

/// What a client has asked for, parsed and checked.
///
///     Result<void> showUser(const HttpRequest& request, HttpResponse& response) { // for "/users/{id}"
///         const std::string_view id = request.param("id");
///         const std::string_view language = request.query("lang").value_or("en");
///         return response.send(describeUser(id, language));
///     }
///
/// The request and all its views last until the handler returns, so copy what you keep for longer. Unless a call says
/// otherwise it never waits, and any thread that the handler waits for may make it.
class HttpRequest {
public:
    /// Something that happens to a request once, and then stays so. It is a source, for `waitAny`. The handler's shard
    /// only.
    ///
    ///     const std::size_t first = PINWHEEL_TRY(waitAny({updates, request.disconnected(), request.draining()}));
    class Condition {
    public:
        Condition(const Condition&) = delete;
        Condition& operator=(const Condition&) = delete;

        /// Whether it has happened. Never waits.
        [[nodiscard]] bool isReadable() const;
        /// As `isReadable`.
        explicit operator bool() const { return isReadable(); }
        /// Returns once it has happened. Waits.
        [[nodiscard]] Result<void> wait(Deadline deadline = {}) const;

    private:
        friend HttpRequest;
        enum class Kind : std::uint8_t { Disconnected, Draining };
        Condition(const HttpRequest& request, Kind kind) noexcept : request_{request}, kind_{kind} {}

        const HttpRequest& request_;
        Kind kind_;
    };

    /// An empty request, from no client.
    HttpRequest() = default;
    HttpRequest(const HttpRequest&) = delete;
    HttpRequest& operator=(const HttpRequest&) = delete;

    /// Such as "GET". It is "HEAD" when a route for GET serves a HEAD request.
    [[nodiscard]] std::string_view method() const noexcept { return head_.method; }
    /// The target as the client sent it: not decoded, and with the query.
    [[nodiscard]] std::string_view target() const noexcept { return head_.target; }
    /// The target's path, decoded. Segments such as ".." are left as they are.
    [[nodiscard]] std::string_view path() const noexcept { return head_.path; }
    /// False for HTTP/1.0, and true for all later versions.
    [[nodiscard]] bool isHttp11() const noexcept { return head_.isHttp11; }
    /// Whether the request came over HTTP/2.
    [[nodiscard]] bool isHttp2() const noexcept { return head_.isHttp2; }

    /// The whole body, with any chunks joined. Empty if the request has none.
    ///
    /// In middleware, and on a route with `streamBody`, it is there only once `readAll` has succeeded. A call before
    /// that stops the program.
    [[nodiscard]] std::string_view body() const noexcept;
    /// The length that the client has announced, which is zero if there is no body. Nothing for a body in chunks.
    [[nodiscard]] std::optional<std::uint64_t> contentLength() const noexcept { return head_.bodyLength; }
    /// Reads at least one byte of the body; 0 is its end, or an empty buffer. The client can send only as fast as this
    /// is called, and "100 Continue" goes out at the first call. Waits; one fiber of the handler's shard at a time.
    ///
    /// Gives `std::errc::message_size` past the route's limit, `bad_message` for malformed chunks, and
    /// `Error::EndOfStream` if the client has left. After `timed_out` it may be called again. If the handler returns
    /// after an error and has given no answer, the server gives 413, 400 or 408.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {}) const;
    /// Reads the whole body and keeps it, for `body` and `read`. It fails as `read` does, but for good, and gives
    /// `std::errc::no_buffer_space` at `maxBufferedBodyBytes`. Throws `std::logic_error` if `read` has taken a part of
    /// the body that was not kept. Waits; one fiber of the handler's shard at a time.
    [[nodiscard]] Result<std::string_view> readAll(Deadline deadline = {}) const;

    /// What `{name}` in the route matched, decoded. Throws `std::out_of_range` if the route has no such parameter.
    [[nodiscard]] std::string_view param(std::string_view name) const;
    /// As `param`, but as the client sent it, so that "%2F" can be told from a slash.
    [[nodiscard]] std::string_view rawParam(std::string_view name) const;
    /// The first value of that name in the query, decoded. Each call searches from the start, so use `queryFields` to
    /// visit them all.
    [[nodiscard]] std::optional<std::string_view> query(std::string_view name) const noexcept;
    /// All of the query, decoded, in the order sent. A name with no `=` has an empty value.
    [[nodiscard]] std::span<const HttpField> queryFields() const noexcept { return head_.query; }
    /// The first header of that name, in any letter case. Each call searches from the start, so use `headers` to visit
    /// them all.
    [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const noexcept;
    /// All the headers, in the order sent. A name that was sent twice is there twice.
    [[nodiscard]] std::span<const HttpField> headers() const noexcept { return head_.headers; }
    /// The protocols that the client asks to switch to, as its `Upgrade` header lists them. Empty unless this is
    /// HTTP/1.1, and `Connection` names that header.
    [[nodiscard]] std::string_view offeredUpgrades() const noexcept;

    /// The other end of the connection, which is the proxy if there is one.
    [[nodiscard]] Address peerAddress() const noexcept;

    /// Whether the request came over TLS.
    [[nodiscard]] bool isSecure() const noexcept;
    /// As `TlsStream::peerIdentity`: whom the client's verified certificate is for, if it has presented one. The
    /// handler's shard only.
    [[nodiscard]] std::optional<TlsContext::Identity> peerIdentity() const;
    /// As `TlsStream::serverName`: the name that the client asked for in its handshake, if any. The handler's shard
    /// only.
    [[nodiscard]] std::string_view serverName() const noexcept;

    /// Happens when the client's input ends, even behind unread bytes. A client that has only half-closed looks the
    /// same as one that has left. In HTTP/2 it also happens when the request's stream is reset.
    [[nodiscard]] const Condition& disconnected() const noexcept { return disconnected_; }
    /// Happens when the server begins to drain.
    [[nodiscard]] const Condition& draining() const noexcept { return draining_; }

    /// This request's one `T`, which the first call makes from `arguments`. It is how middleware passes a value on. The
    /// object is destroyed once the outermost middleware has returned. The handler's shard only.
    template <typename T, typename... Args>
        requires std::constructible_from<T, Args...>
    T& context(Args&&... arguments) const {
        if (T* found = findContext<T>()) return *found;
        return contexts_.add<std::remove_const_t<T>>(std::forward<Args>(arguments)...);
    }
    /// Null unless `context<T>` has made one for this request.
    template <typename T>
    [[nodiscard]] T* findContext() const noexcept {
        return contexts_.find<T>();
    }

private:
    friend detail::Exchange;

    [[nodiscard]] const detail::PathParameter& findParam(std::string_view name) const;

    detail::RequestHead head_;
    std::vector<detail::PathParameter> params_;
    // Both are null in a request from no client.
    detail::RequestBody* body_ = nullptr;
    detail::Peer* peer_ = nullptr;
    mutable detail::RequestContexts contexts_;
    Condition disconnected_{*this, Condition::Kind::Disconnected};
    Condition draining_{*this, Condition::Kind::Draining};
};

} // namespace pinwheel
