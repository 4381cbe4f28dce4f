// The messages, the close code and the answers do not depend on how a client's input is split, and keep to the limit.

#include "connection.hpp"

#include "http/ws/session.hpp"

namespace {

using namespace pinwheel;

constexpr std::size_t messageLimit = 150;

std::string transcript(std::string_view bytes) {
    int closeCode = 0;
    const std::string answers = converse(bytes, [&](detail::Transport transport) {
        detail::UpgradedStream stream{std::move(transport)};
        WebSocket socket{std::make_shared<detail::WebSocketSession>(
            std::move(stream), detail::WebSocketRole::Server, WebSocketOptions{.maxMessageBytes = messageLimit}, "")};
        while (const Result<WebSocketMessage> message = socket.receive()) {
            require(message->data.size() <= messageLimit);
            require(socket.send(*message).has_value()); // which checks text again
        }
        closeCode = socket.closeCode();
    });
    require(closeCode != 0);
    return std::to_string(closeCode) + answers;
}

} // namespace

void fuzz(std::string_view bytes) {
    if (bytes.empty()) return;
    require(transcript(bytes) == transcript('\xff' + std::string{bytes.substr(1)}));
}
