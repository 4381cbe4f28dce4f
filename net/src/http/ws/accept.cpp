#include <pinwheel/net/web_socket.hpp>

#include "http/response/responder.hpp"
#include "http/syntax.hpp"
#include "http/ws/handshake.hpp"
#include "http/ws/session.hpp"

#include <algorithm>

namespace pinwheel {
namespace {

/// Empty unless exactly one header has that name.
std::string_view onlyHeader(const HttpRequest& request, std::string_view name) {
    const auto hasName = [name](const HttpField& header) { return detail::equalsIgnoringCase(header.name, name); };
    return std::ranges::count_if(request.headers(), hasName) == 1 ? *request.header(name) : "";
}

/// Unlike most lists in headers, this one has names whose letter case counts.
bool offersSubprotocol(const HttpRequest& request, std::string_view name) {
    bool isOffered = false;
    for (const HttpField& header : request.headers()) {
        if (!detail::equalsIgnoringCase(header.name, "Sec-WebSocket-Protocol")) continue;
        detail::forEachListElement(header.value, [&](std::string_view each) { isOffered |= each == name; });
    }
    return isOffered;
}

Result<void> checkHandshake(const HttpRequest& request, HttpResponse& response, const WebSocketOptions& options) {
    constexpr std::errc noHandshake = std::errc::protocol_not_supported;
    detail::Responder& responder = detail::Responder::of(response);
    PINWHEEL_TRY(responder.checkUpgrade("websocket"));
    if (request.method() != "GET") return responder.refuseUpgrade({400, "a WebSocket begins with GET"}, noHandshake);
    if (onlyHeader(request, "Sec-WebSocket-Version") != detail::webSocketVersion) {
        const auto refusal = responder.refuseUpgrade({426, "this server speaks version 13 of WebSocket"}, noHandshake);
        response.setHeader("Upgrade", "websocket").setHeader("Sec-WebSocket-Version", detail::webSocketVersion);
        return refusal;
    }
    if (!detail::isWebSocketKey(onlyHeader(request, "Sec-WebSocket-Key")))
        return responder.refuseUpgrade({400, "Sec-WebSocket-Key must be 16 bytes in base64"}, noHandshake);

    // Only browsers need send an origin, and only a browser can be made to connect against its user's will.
    const bool isFromPage = request.header("Origin").has_value();
    if (isFromPage && !detail::allowsOrigin(options, onlyHeader(request, "Origin"), onlyHeader(request, "Host")))
        return responder.refuseUpgrade({403, "pages of that origin may not connect"}, std::errc::permission_denied);
    return {};
}

} // namespace

Result<WebSocket> acceptWebSocket(const HttpRequest& request, HttpResponse& response, const WebSocketOptions& options) {
    detail::requireValidOptions(options);
    PINWHEEL_TRY(checkHandshake(request, response, options));

    const auto isOffered = [&](const std::string& name) { return offersSubprotocol(request, name); };
    const auto chosen = std::ranges::find_if(options.subprotocols, isOffered);
    std::string subprotocol = chosen != options.subprotocols.end() ? *chosen : "";
    if (!subprotocol.empty()) response.setHeader("Sec-WebSocket-Protocol", subprotocol);
    response.setHeader("Sec-WebSocket-Accept", detail::acceptanceOf(onlyHeader(request, "Sec-WebSocket-Key")));

    detail::UpgradedStream stream = PINWHEEL_TRY(detail::Responder::of(response).upgrade("websocket"));
    return WebSocket{std::make_shared<detail::WebSocketSession>(std::move(stream), detail::WebSocketRole::Server,
                                                                options, std::move(subprotocol))};
}

} // namespace pinwheel
