#include "http/client/redirect.hpp"

#include "http/client/errors.hpp"
#include "http/client/url.hpp"

#include <algorithm>
#include <initializer_list>

namespace pinwheel::detail {
namespace {

void removeHeaders(std::vector<HttpField>& headers, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
        std::erase_if(headers, [&](const HttpField& header) { return equalsIgnoringCase(header.name, name); });
}

Result<Origin> originOf(std::string_view url) {
    const UrlParts parts = PINWHEEL_TRY(splitUrl(url));
    return parseOrigin(parts.origin);
}

} // namespace

bool RedirectChain::canFollow(const HttpReply& reply) const noexcept {
    const int status = reply.status();
    const bool isRedirect = status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
    if (!isRedirect || !reply.header("Location")) return false;
    const HttpBodySource* source = std::get_if<HttpBodySource>(&current_->body);
    return source == nullptr || source->length == 0U || becomesGet(status);
}

Result<void> RedirectChain::follow(const HttpReply& reply) {
    const Result<std::string> url = resolveReference(current_->url, *reply.header("Location"));
    const Result<Origin> origin = url ? originOf(*url) : failure(url.error());
    if (!origin) return httpFailure(HttpError::InvalidRedirect);
    const Origin formerOrigin = PINWHEEL_TRY(originOf(current_->url));

    HttpClientRequest next{.method = current_->method, .headers = current_->headers};
    if (becomesGet(reply.status())) {
        next.method = "GET";
        removeHeaders(next.headers,
                      {"Content-Type", "Content-Encoding", "Content-Language", "Content-Location", "Expect"});
    } else if (const std::string_view* bytes = std::get_if<std::string_view>(&current_->body)) {
        next.body = *bytes;
    }
    if (origin->text != formerOrigin.text)
        removeHeaders(next.headers, {"Authorization", "Proxy-Authorization", "Cookie", "Host"});

    url_ = origin->text + std::string{splitUrl(*url)->target};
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
