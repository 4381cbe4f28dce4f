// Keeps one message of 32 bytes under way on each of some connections to an echo server on loopback, and prints how
// many came back. With `ws`, each is a text message of a WebSocket at /ws.
//   echo-load PORT CONNECTIONS SECONDS tcp|ws

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>

namespace {

using namespace std::string_literals;

void require(bool holds, const char* problem) {
    if (!holds) throw std::runtime_error{problem};
}

void sendWhole(int fd, std::string_view bytes) {
    require(send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes), "a send has failed");
}

/// All that is sent is short, and so arrives in one piece.
std::string_view receiveInto(std::span<char> buffer, int fd) {
    const ssize_t count = recv(fd, buffer.data(), buffer.size(), 0);
    require(count > 0, "the server has closed a connection");
    return {buffer.data(), static_cast<std::size_t>(count)};
}

int connectTo(std::uint16_t port) {
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    const int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    require(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "cannot connect");
    return fd;
}

void handshake(int fd) {
    sendWhole(fd, "GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
    std::array<char, 1024> buffer{};
    require(receiveInto(buffer, fd).starts_with("HTTP/1.1 101"), "the server has refused the handshake");
}

std::uint64_t load(std::uint16_t port, int connections, std::chrono::seconds length, bool isWebSocket) {
    const std::string payload(32, 'x');
    // The first byte begins a whole text message, the second has its length, and a mask of zeros changes nothing.
    const std::string request = isWebSocket ? "\x81\xa0\0\0\0\0"s + payload : payload;
    const std::string reply = isWebSocket ? "\x81\x20" + payload : payload;

    const int epoll = epoll_create1(0);
    for (int i = 0; i < connections; ++i) {
        const int fd = connectTo(port);
        if (isWebSocket) handshake(fd);
        epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
        epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
        sendWhole(fd, request);
    }

    std::uint64_t echoes = 0;
    std::array<epoll_event, 256> events{};
    std::array<char, 256> buffer{};
    const auto end = std::chrono::steady_clock::now() + length;
    while (std::chrono::steady_clock::now() < end) {
        const int count = epoll_wait(epoll, events.data(), events.size(), 10'000);
        require(count > 0, "the server has stopped answering");
        for (const epoll_event& event : std::span{events}.first(static_cast<std::size_t>(count))) {
            require(receiveInto(buffer, event.data.fd) == reply, "an echo is wrong");
            sendWhole(event.data.fd, request);
            ++echoes;
        }
    }
    return echoes;
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 5) return 2;
    try {
        const auto port = static_cast<std::uint16_t>(std::stoul(argv[1]));
        const std::chrono::seconds length{std::stoi(argv[3])};
        std::cout << load(port, std::stoi(argv[2]), length, argv[4] == "ws"s) << '\n';
    } catch (const std::exception& error) {
        std::cerr << "echo-load: " << error.what() << '\n';
        return 1;
    }
}
