#pragma once

// The routes that speak WebSocket: an echo, and rooms.

#include <pinwheel/net.hpp>
#include <pinwheel/net/web_socket.hpp>
#include <pinwheel/shard/broadcast.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>

inline pinwheel::Result<void> echoMessages(const pinwheel::HttpRequest& request, pinwheel::HttpResponse& response) {
    using namespace pinwheel;
    constexpr std::size_t longestMessage = std::size_t{16} * 1024 * 1024;
    WebSocket socket = PINWHEEL_TRY(acceptWebSocket(request, response, {.maxMessageBytes = longestMessage}));
    for (;;) {
        const WebSocketMessage message = PINWHEEL_TRY(socket.receive());
        PINWHEEL_TRY(socket.send(message));
    }
}

/// The handler of `/ws/rooms/{name}`. Its copies share the rooms.
class Rooms {
public:
    pinwheel::Result<void> operator()(const pinwheel::HttpRequest& request, pinwheel::HttpResponse& response) const {
        using namespace pinwheel;
        // A member hears all that is said once its handshake is answered, so it subscribes first.
        Member member{.room = request.param("name"), .heard = rooms_.subscribe(request.param("name"), backlog)};
        member.socket = PINWHEEL_TRY(acceptWebSocket(request, response, {.writeTimeout = patience}));
        for (;;) {
            PINWHEEL_TRY(waitAny({member.socket, member.heard}));
            PINWHEEL_TRY(passOnToMember(member));
            PINWHEEL_TRY(passOnToRoom(member));
        }
    }

private:
    struct Said {
        std::uint64_t speaker;
        pinwheel::WebSocketMessage message;
    };
    struct Member {
        std::uint64_t id = nextId++;
        std::string_view room;
        pinwheel::Subscription<Said> heard;
        pinwheel::WebSocket socket = {};
    };

    /// A member that is further behind, or that takes nothing for this long, is dropped.
    static constexpr pinwheel::SubscriptionOptions backlog{.backlog = 1024};
    static constexpr std::chrono::seconds patience{5};
    static inline std::atomic<std::uint64_t> nextId = 0;

    /// It takes all that there is, so that a member that talks without a pause does not fall behind.
    static pinwheel::Result<void> passOnToMember(Member& member) {
        for (;;) {
            const auto said = member.heard.tryReceive();
            if (!said) {
                PINWHEEL_TRY(member.socket.close(1008, "too far behind"));
                return pinwheel::failure(pinwheel::Error::Closed);
            }
            if (!*said) return {};
            if ((**said)->speaker != member.id) PINWHEEL_TRY(member.socket.send((**said)->message));
        }
    }

    pinwheel::Result<void> passOnToRoom(Member& member) const {
        std::optional<pinwheel::WebSocketMessage> message = PINWHEEL_TRY(member.socket.tryReceive());
        if (!message) return {};
        return rooms_.publish(member.room, {member.id, std::move(*message)});
    }

    pinwheel::Broadcast<Said> rooms_;
};
