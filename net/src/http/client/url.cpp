#include "http/client/url.hpp"

#include "http/client/errors.hpp"
#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>
#include <uriparser/Uri.h>

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <iterator>

namespace pinwheel::detail {
namespace {

constexpr std::string_view afterScheme = "://";

/// Owns one of uriparser's structures, which points into the text that it was parsed from.
class Uri : NonCopyable {
public:
    Uri() = default;
    ~Uri() {
        if (isFilled_) uriFreeUriMembersA(&uri_);
    }

    [[nodiscard]] bool parse(std::string_view text) noexcept {
        isFilled_ = uriParseSingleUriExA(&uri_, text.data(), text.data() + text.size(), nullptr) == URI_SUCCESS;
        return isFilled_;
    }
    [[nodiscard]] bool resolve(const Uri& base, const Uri& reference) noexcept {
        isFilled_ = uriAddBaseUriA(&uri_, &reference.uri_, &base.uri_) == URI_SUCCESS;
        return isFilled_;
    }
    [[nodiscard]] std::string toString() const {
        int length = 0;
        uriToStringCharsRequiredA(&uri_, &length);
        std::string text(static_cast<std::size_t>(length), '\0');
        uriToStringA(text.data(), &uri_, length + 1, nullptr);
        return text;
    }

    [[nodiscard]] const UriUriA* operator->() const noexcept { return &uri_; }

private:
    UriUriA uri_{};
    bool isFilled_ = false;
};

std::string_view textOf(const UriTextRangeA& range) noexcept { return {range.first, range.afterLast}; }

/// In its shortest form, so that one address has one text.
std::string bracketed(const UriIp6& address) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return fmt::format("[{}]", inet_ntop(AF_INET6, address.data, text.data(), text.size()));
}

std::string_view withoutFragment(std::string_view url) noexcept { return url.substr(0, url.find('#')); }

/// The offset of the first '/' or '?' from `start` on, or else the end.
std::size_t findPathOrQuery(std::string_view url, std::size_t start) noexcept {
    while (start != url.size() && url[start] != '/' && url[start] != '?') ++start;
    return start;
}

/// Where the path begins, in a URL or a reference. It is zero if no host comes first.
std::size_t startOfPath(std::string_view url) noexcept {
    const std::size_t slash = findPathOrQuery(url, 0);
    const bool hasHost = url.substr(slash).starts_with("//") && (slash == 0 || url[slash - 1] == ':');
    return hasHost ? findPathOrQuery(url, slash + 2) : 0;
}

/// Escapes what RFC 3986 does not allow after the host, and servers put in `Location` all the same.
std::string escapeStrayCharacters(std::string_view url) {
    constexpr std::string_view stray = " \"<>[\\]^`{|}";
    const std::size_t start = startOfPath(url);
    std::string escaped{url.substr(0, start)};
    for (std::size_t at = start; at < url.size(); ++at) {
        const auto byte = static_cast<unsigned char>(url[at]);
        const bool isLonePercent = byte == '%' && !hasValidEscapes(url.substr(at, 3));
        if (byte > 0x7f || stray.contains(url[at]) || isLonePercent) {
            fmt::format_to(std::back_inserter(escaped), "%{:02X}", byte);
        } else {
            escaped += url[at];
        }
    }
    return escaped;
}

} // namespace

Result<UrlParts> splitUrl(std::string_view url) {
    url = withoutFragment(trimmed(url));
    const std::size_t start = startOfPath(url);
    const UrlParts parts{.origin = url.substr(0, start), .target = url.substr(start)};
    if (!parts.origin.contains(afterScheme)) return httpFailure(HttpError::UnsupportedScheme);
    if (!isSendableTarget(parts.target)) return httpFailure(HttpError::InvalidUrl);
    return parts;
}

bool isSendableTarget(std::string_view target) {
    const bool isOneWord = std::ranges::all_of(target, [](unsigned char c) { return c > ' ' && c != 0x7f; });
    return isOneWord && hasValidEscapes(target.substr(0, target.find('?')));
}

Result<Origin> parseOrigin(std::string_view text) {
    Uri uri;
    if (!uri.parse(text)) return httpFailure(HttpError::InvalidUrl);
    const std::string scheme = lowered(textOf(uri->scheme));
    if (scheme != "http" && scheme != "https") return httpFailure(HttpError::UnsupportedScheme);
    if (uri->userInfo.first != nullptr) return httpFailure(HttpError::CredentialsInUrl);

    Origin origin{.isSecure = scheme == "https", .host = lowered(textOf(uri->hostText))};
#ifndef PINWHEEL_TLS
    if (origin.isSecure) return httpFailure(HttpError::BuiltWithoutTls);
#endif
    const bool namesAHost =
        !origin.host.empty() && !origin.host.contains('%') && uri->hostData.ipFuture.first == nullptr;
    // `resolve` would read "unix:80" as the path of a socket.
    if (!namesAHost || origin.host == "unix") return httpFailure(HttpError::InvalidUrl);
    if (uri->hostData.ip6 != nullptr) origin.host = bracketed(*uri->hostData.ip6);

    const std::uint16_t usualPort = origin.isSecure ? 443 : 80;
    const std::string_view portText = textOf(uri->portText);
    const std::uint16_t port = portText.empty() ? usualPort : parseNumber<std::uint16_t>(portText).value_or(0);
    if (port == 0) return httpFailure(HttpError::InvalidUrl);

    origin.hostAndPort = fmt::format("{}:{}", origin.host, port);
    origin.authority = port == usualPort ? origin.host : origin.hostAndPort;
    origin.text = fmt::format("{}{}{}", scheme, afterScheme, origin.authority);
    return origin;
}

Result<CheckedUrl> parseUrl(std::string_view url) {
    const UrlParts parts = PINWHEEL_TRY(splitUrl(url));
    Origin origin = PINWHEEL_TRY(parseOrigin(parts.origin));
    return CheckedUrl{.origin = std::move(origin), .target = parts.target};
}

Result<std::string> resolveReference(std::string_view base, std::string_view reference) {
    const std::string baseText = escapeStrayCharacters(withoutFragment(trimmed(base)));
    const std::string referenceText = escapeStrayCharacters(withoutFragment(reference));
    Uri baseUri;
    Uri referenceUri;
    Uri resolved;
    if (!baseUri.parse(baseText) || !referenceUri.parse(referenceText)) return httpFailure(HttpError::InvalidUrl);
    if (!resolved.resolve(baseUri, referenceUri)) return httpFailure(HttpError::InvalidUrl);
    return resolved.toString();
}

} // namespace pinwheel::detail
