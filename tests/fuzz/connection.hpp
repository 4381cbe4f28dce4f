#pragma once

#include "fuzz.hpp"

#include "http/transport.hpp"

#include <pinwheel/core.hpp>

#include <sys/socket.h>

#include <array>
#include <functional>
#include <string>

/// Plays the client of a connection that `serve` serves, and gives all that comes back. The first byte says how much of
/// the rest is sent at a time, with a turn for the server between. Then the client half-closes.
inline std::string converse(std::string_view bytes, const std::function<void(pinwheel::detail::Transport)>& serve) {
    using namespace pinwheel;
    if (bytes.empty()) return "";
    const std::size_t step = 1U + static_cast<unsigned char>(bytes[0]);
    bytes.remove_prefix(1);

    std::string answers;
    // Polling at every turn lets the server see each piece alone.
    static Reactor reactor{{.idlerInterval = Duration{1}}};
    reactor.run([&] {
        std::array<int, 2> ends{};
        require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
        const auto open = [](int fd) {
            return detail::StreamAccess::open({detail::Descriptor{fd}, detail::SocketKind::UnixStream}).value();
        };
        TcpStream client = open(ends[0]);
        Fiber<void> server = spawn([&] { serve(detail::Transport{open(ends[1])}); });
        Fiber<void> reader = spawn([&] {
            std::array<char, 4096> buffer{};
            while (const std::size_t count = client.read(buffer).value_or(0)) answers.append(buffer.data(), count);
        });

        while (!bytes.empty() && client.writeAll(bytes.substr(0, step))) {
            bytes.remove_prefix(std::min(step, bytes.size()));
            for (int turn = 0; turn < 3; ++turn) yield();
        }
        (void)client.shutdownWrite(); // the server may have closed
        const auto bothEnd = [&] {
            server.join();
            reader.join();
        };
        require(withTimeout(std::chrono::seconds{20}, bothEnd).has_value());
    });
    return answers;
}
