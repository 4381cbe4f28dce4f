#include <pinwheel/net/web_socket.hpp>

#include "http/client/errors.hpp"
#include "http/header_rules.hpp"
#include "http/ws/handshake.hpp"
#include "http/ws/session.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pinwheel {
namespace {

/// "ws" becomes "http", and so "wss" becomes "https".
std::string httpUrlOf(std::string_view url) {
    url = detail::trimmed(url);
    if (!detail::equalsIgnoringCase(url.substr(0, 2), "ws")) return std::string{url};
    return "http" + std::string{url.substr(2)};
}

/// RFC 6455, section 4.1. No extension was offered.
bool acceptsHandshake(const HttpReply& reply, std::string_view key, const WebSocketOptions& options) {
    const std::optional<std::string_view> subprotocol = reply.header("Sec-WebSocket-Protocol");
    if (subprotocol && std::ranges::count(options.subprotocols, *subprotocol) == 0) return false;
    return detail::equalsIgnoringCase(reply.header("Upgrade").value_or(""), "websocket") &&
           detail::anyHeaderLists(reply.headers(), "Connection", "upgrade") &&
           reply.header("Sec-WebSocket-Accept") == detail::acceptanceOf(key) &&
           reply.header("Sec-WebSocket-Extensions").value_or("").empty();
}

} // namespace

Result<WebSocket> connectWebSocket(const HttpClient& client, std::string_view url, Deadline deadline,
                                   const WebSocketOptions& options) {
    detail::requireValidOptions(options);
    const std::string httpUrl = httpUrlOf(url);
    const std::string key = detail::makeWebSocketKey();
    const std::string subprotocols = fmt::format("{}", fmt::join(options.subprotocols, ", "));

    HttpClientRequest request{.url = httpUrl, .headers = options.headers, .upgrade = "websocket"};
    request.headers.push_back({"Sec-WebSocket-Key", key});
    request.headers.push_back({"Sec-WebSocket-Version", detail::webSocketVersion});
    if (!subprotocols.empty()) request.headers.push_back({"Sec-WebSocket-Protocol", subprotocols});

    HttpReply reply = PINWHEEL_TRY(client.send(request, deadline));
    detail::UpgradedStream stream = PINWHEEL_TRY(detail::takeUpgradedStream(reply));
    if (!acceptsHandshake(reply, key, options)) return detail::httpFailure(HttpError::MalformedReply);
    std::string subprotocol{reply.header("Sec-WebSocket-Protocol").value_or("")};
    return WebSocket{std::make_shared<detail::WebSocketSession>(std::move(stream), detail::WebSocketRole::Client,
                                                                options, std::move(subprotocol))};
}

} // namespace pinwheel
