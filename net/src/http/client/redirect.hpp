#pragma once

#include <pinwheel/net/http_client.hpp>

#include <string>

namespace pinwheel::detail {

/// A request as it changes from one redirect to the next (RFC 9110, section 15.4).
class RedirectChain : NonCopyable {
public:
    explicit RedirectChain(const HttpClientRequest& first) noexcept : current_{&first} {}

    [[nodiscard]] const HttpClientRequest& request() const noexcept { return *current_; }
    /// Empty before the first redirect.
    [[nodiscard]] const std::string& url() const noexcept { return url_; }

    /// Whether `reply` is a redirect that the request can follow. One that needs the body again cannot, if that has a
    /// source.
    [[nodiscard]] bool canFollow(const HttpReply& reply) const noexcept;
    /// Makes `request` the one that `reply` asks for.
    [[nodiscard]] Result<void> follow(const HttpReply& reply);

private:
    [[nodiscard]] bool becomesGet(int status) const noexcept;

    const HttpClientRequest* current_;
    HttpClientRequest changed_;
    std::string url_;
};

} // namespace pinwheel::detail
