#pragma once

// A proxy must forward a target as it was sent, and real clients send characters that a URL should escape. So only a
// URL's origin is held to RFC 3986. Its path and query need only be what the server would accept.

#include <pinwheel/core/result.hpp>

#include <string>
#include <string_view>

namespace pinwheel::detail {

struct UrlParts {
    std::string_view origin; ///< Such as "http://example.org:8080". It is not checked yet.
    std::string_view target; ///< The path and the query. Either may be empty.
};

/// Drops the blanks around `url`, and its fragment.
[[nodiscard]] Result<UrlParts> splitUrl(std::string_view url);
/// Whether `target` can stand in a request line.
[[nodiscard]] bool isSendableTarget(std::string_view target);

/// One server, as a client names it. All the ways of writing one origin give the same value.
struct Origin {
    bool isSecure = false;
    std::string host;        ///< In small letters. An IPv6 address has its brackets.
    std::string hostAndPort; ///< For `resolve`.
    std::string authority;   ///< For `Host`: with no port, if that is the scheme's usual one.
    std::string text;        ///< The scheme and the authority.
};

[[nodiscard]] Result<Origin> parseOrigin(std::string_view text);

/// A URL of which both parts have been checked.
struct CheckedUrl {
    Origin origin;
    std::string_view target; ///< As in UrlParts.
};

/// `splitUrl`, and then `parseOrigin`.
[[nodiscard]] Result<CheckedUrl> parseUrl(std::string_view url);

/// The URL that `reference` means on the page `base`, which `splitUrl` must accept.
[[nodiscard]] Result<std::string> resolveReference(std::string_view base, std::string_view reference);

} // namespace pinwheel::detail
