#pragma once

#include <pinwheel/net/address.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel {

namespace detail {
class RequestParser;
class HttpConnection;
} // namespace detail

/// A header, or a parameter of the path or the query.
struct HttpField {
    std::string_view name;
    std::string_view value;
};

/// One request, with its whole body. It and all its views last until the handler returns.
///
/// No call waits. Any thread that the handler waits for may read it.
class HttpRequest {
public:
    HttpRequest() = default;
    HttpRequest(const HttpRequest&) = delete;
    HttpRequest& operator=(const HttpRequest&) = delete;

    /// Such as "GET". It is "HEAD" when a route for GET serves that.
    [[nodiscard]] std::string_view method() const noexcept { return method_; }
    /// As it was sent, query included.
    [[nodiscard]] std::string_view target() const noexcept { return target_; }
    /// Decoded. Segments such as ".." are left as they are.
    [[nodiscard]] std::string_view path() const noexcept { return path_; }
    /// False for HTTP/1.0.
    [[nodiscard]] bool isHttp11() const noexcept { return isHttp11_; }
    [[nodiscard]] std::string_view body() const noexcept { return body_; }

    /// What `{name}` in the route matched, decoded. Throws `std::out_of_range` if the route has no such parameter.
    [[nodiscard]] std::string_view param(std::string_view name) const;
    /// The first value of that name in the query, decoded. It searches from the start, so use `queryFields` to visit
    /// them all.
    [[nodiscard]] std::optional<std::string_view> query(std::string_view name) const noexcept;
    [[nodiscard]] std::span<const HttpField> queryFields() const noexcept { return query_; }
    /// The first header of that name, in any letter case. It searches from the start, so use `headers` to visit them
    /// all.
    [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const noexcept;
    [[nodiscard]] std::span<const HttpField> headers() const noexcept { return headers_; }

    /// Costs a system call.
    [[nodiscard]] Address peerAddress() const noexcept;

private:
    friend detail::RequestParser;
    friend detail::HttpConnection;

    std::string_view method_;
    std::string_view target_;
    std::string_view path_;
    std::vector<std::string_view> segments_;
    std::vector<HttpField> params_;
    std::vector<HttpField> query_;
    std::vector<HttpField> headers_;
    std::string_view body_ = "";
    int fd_ = -1;
    bool isHttp11_ = true;
};

} // namespace pinwheel
