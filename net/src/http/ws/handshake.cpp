#include "http/ws/handshake.hpp"

#include "http/syntax.hpp"
#include "platform/socket_platform.hpp"

#include <boost/beast/core/detail/base64.hpp>
#include <boost/beast/websocket/detail/hybi13.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

namespace base64 = boost::beast::detail::base64;

using KeyBytes = std::array<std::uint8_t, 16>;

/// A scheme and a host, in the one form that browsers send: small letters, and no port if it is the scheme's own.
struct PageOrigin {
    std::string scheme;
    std::string host;

    [[nodiscard]] bool operator==(const PageOrigin&) const = default;
};

PageOrigin makePageOrigin(std::string_view scheme, std::string_view host) {
    PageOrigin origin{lowered(scheme), lowered(host)};
    const std::string_view usualPort = origin.scheme == "https" ? ":443" : ":80";
    if (origin.host.ends_with(usualPort)) origin.host.resize(origin.host.size() - usualPort.size());
    return origin;
}

/// Empty for "null", which a sandboxed page sends, and for all else that is no origin.
std::optional<PageOrigin> parsePageOrigin(std::string_view text) {
    constexpr std::string_view separator = "://";
    text = trimmed(text);
    if (text.ends_with('/')) text.remove_suffix(1);
    const std::size_t schemeLength = text.find(separator);
    if (schemeLength == std::string_view::npos || schemeLength == 0) return std::nullopt;
    const std::string_view host = text.substr(schemeLength + separator.size());
    if (host.empty() || host.contains('*') || !isHost(host)) return std::nullopt;
    return makePageOrigin(text.substr(0, schemeLength), host);
}

} // namespace

void requireValidOptions(const WebSocketOptions& options) {
    if (std::min({options.idleTimeout, options.writeTimeout, options.closeTimeout}) <= Duration::zero())
        throw std::invalid_argument{"a WebSocket's timeout is zero or less; for none, give Duration::max()"};
    for (const std::string& name : options.subprotocols) {
        if (!isToken(name))
            throw std::invalid_argument{fmt::format("{:?} cannot be a subprotocol; give one word for each", name)};
    }
    for (const std::string& origin : options.allowedOrigins) {
        if (!parsePageOrigin(origin))
            throw std::invalid_argument{fmt::format("{:?} is no origin such as https://example.org:8443", origin)};
    }
}

std::string makeWebSocketKey() {
    KeyBytes bytes{};
    socketPlatform().fillWithRandomBytes(bytes);
    std::string key(base64::encoded_size(bytes.size()), '\0');
    base64::encode(key.data(), bytes.data(), bytes.size());
    return key;
}

bool isWebSocketKey(std::string_view key) noexcept {
    if (key.size() != base64::encoded_size(sizeof(KeyBytes)) || !key.ends_with("==")) return false;
    std::array<std::uint8_t, 2 * sizeof(KeyBytes)> decoded{};
    return base64::decode(decoded.data(), key.data(), key.size()).first == sizeof(KeyBytes);
}

std::string acceptanceOf(std::string_view key) {
    boost::beast::websocket::detail::sec_ws_accept_type acceptance;
    boost::beast::websocket::detail::make_sec_ws_accept(acceptance, {key.data(), key.size()});
    return {acceptance.data(), acceptance.size()};
}

/// A proxy may have ended TLS, so the scheme of the server's own origin is not known, and only hosts are compared.
bool allowsOrigin(const WebSocketOptions& options, std::string_view origin, std::string_view host) {
    if (!options.checkOrigin && options.allowedOrigins.empty()) return true;
    const std::optional<PageOrigin> page = parsePageOrigin(origin);
    if (!page) return false;
    if (page == makePageOrigin(page->scheme, host)) return true;
    return std::ranges::any_of(options.allowedOrigins,
                               [&](const std::string& allowed) { return page == parsePageOrigin(allowed); });
}

} // namespace pinwheel::detail
