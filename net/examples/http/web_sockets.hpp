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
        std::optional<pinwheel::WebSocketMessage> message; ///< Empty for ballast.
    };
    struct Member {
        std::uint64_t id = nextId++;
        std::string_view room;
        pinwheel::Subscription<Said> heard;
        pinwheel::WebSocket socket = {};
        std::size_t publishedSincePause = 0;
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
            const auto& [speaker, message] = ***said;
            if (message && speaker != member.id) PINWHEEL_TRY(member.socket.send(*message));
        }
    }

    pinwheel::Result<void> passOnToRoom(Member& member) const {
        std::optional<pinwheel::WebSocketMessage> message = PINWHEEL_TRY(member.socket.tryReceive());
        if (!message) return {};
        // A backlog counts values. To bound its bytes too, a long message counts as several.
        const std::size_t ballast = message->data.size() / (std::size_t{64} * 1024);
        PINWHEEL_TRY(rooms_.publish(member.room, {member.id, std::move(message)}));
        for (std::size_t i = 0; i < ballast; ++i) PINWHEEL_TRY(rooms_.publish(member.room, {member.id, std::nullopt}));
        pace(member, 1 + ballast);
        return {};
    }

    /// Publishing costs less than passing on, so a burst would leave even prompt members behind. After a few values,
    /// the speaker waits until the members on every shard have had a turn. It never waits for their sockets.
    static void pace(Member& member, std::size_t published) {
        member.publishedSincePause += published;
        if (member.publishedSincePause < 8) return;
        member.publishedSincePause = 0;
        pinwheel::invokeOnAll([] { pinwheel::yield(); });
    }

    pinwheel::Broadcast<Said> rooms_;
};
