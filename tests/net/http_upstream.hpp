#pragma once

#include "http_replies.hpp"

namespace pinwheel::test {

/// The server's end of one connection, for a test to play by hand.
struct UpstreamEnd {
    /// The next request's head, with its blank line. Empty if the client has closed.
    std::string readHead() {
        const Result<std::string_view> head = stream.readUntil("\r\n\r\n", 100'000);
        return head ? std::string{*head} + "\r\n\r\n" : "";
    }
    void say(std::string_view bytes) {
        if (stream.writeAll(bytes)) (void)stream.flush(); // a client may leave without the rest
    }
    void answer(std::string_view bytes) {
        readHead();
        say(bytes);
    }
    void answerAll(std::string_view bytes) {
        while (!readHead().empty()) say(bytes);
    }
    void reset() { EXPECT_TRUE(detail::resetConnection(stream.inner().fd())); }

    BufferedStream<TcpStream> stream;
    int number; ///< Among the server's connections, from 0.
};

/// A server on loopback that runs `script` for each connection. Fibers only.
class ScriptedUpstream {
public:
    explicit ScriptedUpstream(std::function<void(UpstreamEnd&)> script) : script_{std::move(script)} {
        fibers_.spawn([this] {
            for (;;) {
                UpstreamEnd end{BufferedStream{listener_.accept().value()}, accepted};
                ++accepted;
                ++open;
                fibers_.spawn([this, end = std::move(end)]() mutable {
                    script_(end);
                    --open;
                });
            }
        });
    }

    [[nodiscard]] std::string authority() const { return listener_.localAddress().toString(); }
    [[nodiscard]] std::string url(const std::string& target = "/") const { return "http://" + authority() + target; }

    int accepted = 0;
    int open = 0; ///< The scripts that still run.

private:
    std::function<void(UpstreamEnd&)> script_;
    TcpListener listener_ = TcpListener::listen(loopback()).value();
    Scope fibers_;
};

inline constexpr std::string_view okReply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

inline void answerAllWithOk(UpstreamEnd& end) { end.answerAll(okReply); }

/// A port that refuses connections, for as long as this lives.
class DeadPort {
public:
    DeadPort() { EXPECT_EQ(bind(socket_.get(), loopback().data(), loopback().size()), 0); }

    [[nodiscard]] std::string url() const {
        sockaddr_storage storage{};
        socklen_t size = sizeof storage;
        EXPECT_EQ(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&storage), &size), 0);
        return "http://" + Address{reinterpret_cast<sockaddr*>(&storage), size}.toString() + "/";
    }

private:
    detail::Descriptor socket_{socket(AF_INET, SOCK_STREAM, 0)};
};

} // namespace pinwheel::test
