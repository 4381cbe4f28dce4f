#pragma once

#include <pinwheel/net/address.hpp>
#include <pinwheel/net/detail/http/request_head.hpp>
#include <pinwheel/net/http_field.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel {

namespace detail {
class BodySource;
class Exchange;
} // namespace detail

/// What a client has asked for, parsed and checked, with its whole body.
///
///     Result<void> showUser(const HttpRequest& request, HttpResponse& response) { // for "/users/{id}"
///         const std::string_view id = request.param("id");
///         const std::string_view language = request.query("lang").value_or("en");
///         return response.send(describeUser(id, language));
///     }
///
/// The request and all its views last until the handler returns, so copy what you keep for longer. No call waits. Any
/// thread that the handler waits for may read the request.
class HttpRequest {
public:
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
    /// False for HTTP/1.0.
    [[nodiscard]] bool isHttp11() const noexcept { return head_.isHttp11; }
    /// The whole body, with any chunks joined. Empty if the request has none.
    [[nodiscard]] std::string_view body() const noexcept { return body_; }

    /// What `{name}` in the route matched, decoded. Throws `std::out_of_range` if the route has no such parameter.
    [[nodiscard]] std::string_view param(std::string_view name) const;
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

    /// The other end of the connection, which is the proxy if there is one. Each call costs a system call.
    [[nodiscard]] Address peerAddress() const noexcept;

private:
    friend detail::Exchange;

    detail::RequestHead head_;
    std::vector<HttpField> params_;
    std::string_view body_ = "";
    const detail::BodySource* source_ = nullptr;
};

} // namespace pinwheel
