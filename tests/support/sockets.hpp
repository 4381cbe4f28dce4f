#pragma once

#include "shards.hpp"

#include <pinwheel/net.hpp>

#include <array>
#include <string>

namespace pinwheel::test {

[[nodiscard]] inline Address loopback() { return Address::parse("127.0.0.1:0").value(); }

struct StreamPair {
    TcpStream client;
    TcpStream server;
};

[[nodiscard]] inline StreamPair connectedPair(const Address& address = loopback()) {
    TcpListener listener = TcpListener::listen(address).value();
    TcpStream client = TcpStream::connect(listener.localAddress()).value();
    return {std::move(client), listener.accept().value()};
}

/// Its backlog is full, so a connect to it is neither accepted nor refused. Making one waits.
class SilentListener {
public:
    SilentListener() {
        waitUntil([this] { return listener_.isReadable(); });
    }

    [[nodiscard]] Address localAddress() const { return listener_.localAddress(); }

private:
    TcpListener listener_ = TcpListener::listen(loopback(), {.backlog = 0}).value();
    TcpStream fillsTheBacklog_ = TcpStream::connect(listener_.localAddress()).value();
};

/// Up to `limit` bytes, or to the end of the stream or an error.
template <typename Stream>
[[nodiscard]] std::string readUpTo(Stream& stream, std::size_t limit = SIZE_MAX) {
    std::string all;
    std::array<char, 4096> buffer{};
    while (all.size() < limit) {
        const Result<std::size_t> count =
            stream.read(std::span{buffer}.first(std::min(buffer.size(), limit - all.size())));
        if (!count || *count == 0) break;
        all.append(buffer.data(), *count);
    }
    return all;
}

/// Bytes in which a loss, a repeat or a swap would show.
[[nodiscard]] inline std::string patterned(std::size_t size) {
    std::string bytes(size, '\0');
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>((i * 2654435761U) >> 13U);
    return bytes;
}

inline void echo(TcpStream stream) {
    std::array<char, 4096> buffer{};
    while (stream.awaitRequest()) {
        const Result<std::size_t> count = stream.read(buffer);
        if (!count || *count == 0 || !stream.writeAll(std::string_view{buffer.data(), *count})) return;
    }
}

template <typename Stream>
[[nodiscard]] bool echoes(Stream& stream, std::string_view text = "ping") {
    return stream.writeAll(text) && readUpTo(stream, text.size()) == text;
}

} // namespace pinwheel::test
