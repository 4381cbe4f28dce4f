#include "http/client/redirect.hpp"

#include "http/client/errors.hpp"
#include "http/client/outgoing_request.hpp"
#include "http/client/url.hpp"
#include "http/is_any_of.hpp"

#include <initializer_list>

namespace pinwheel::detail {
namespace {

void removeHeaders(std::vector<HttpField>& headers, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
        std::erase_if(headers, [&](const HttpField& header) { return equalsIgnoringCase(header.name, name); });
}

} // namespace

bool RedirectChain::canFollow(const HttpReply& reply) const noexcept {
    const int status = reply.status();
    const bool isRedirect = isAnyOf(status, {301, 302, 303, 307, 308});
    if (!isRedirect || !reply.header("Location")) return false;
    return bodySourceOf(*current_) == nullptr || becomesGet(status);
}

Result<void> RedirectChain::follow(const HttpReply& reply) {
    const Result<std::string> location = resolveReference(current_->url, *reply.header("Location"));
    if (!location) return httpFailure(HttpError::InvalidRedirect);
    const Result<CheckedUrl> url = parseUrl(*location);
    if (!url) return httpFailure(HttpError::InvalidRedirect);
    const CheckedUrl formerUrl = PINWHEEL_TRY(parseUrl(current_->url));

    HttpClientRequest next{.method = current_->method, .headers = current_->headers, .upgrade = current_->upgrade};
    if (becomesGet(reply.status())) {
        next.method = "GET";
        removeHeaders(next.headers,
                      {"Content-Type", "Content-Encoding", "Content-Language", "Content-Location", "Expect"});
    } else if (const std::string_view* bytes = std::get_if<std::string_view>(&current_->body)) {
        next.body = *bytes;
    }
    if (url->origin.text != formerUrl.origin.text)
        removeHeaders(next.headers, {"Authorization", "Proxy-Authorization", "Cookie", "Host"});

    url_ = url->origin.text + std::string{url->target};
    next.url = url_;
    changed_ = std::move(next);
    current_ = &changed_;
    return {};
}

bool RedirectChain::becomesGet(int status) const noexcept {
    if (status == 303) return current_->method != "HEAD";
    return (status == 301 || status == 302) && current_->method == "POST";
}

} // namespace pinwheel::detail
