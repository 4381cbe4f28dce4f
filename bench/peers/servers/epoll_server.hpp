#pragma once

// What the peers that are servers share: a listener on loopback for each thread, and for the bare ones an epoll loop.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

inline constexpr std::string_view greeting = "Hello, World!";
inline constexpr std::string_view plainText = "text/plain; charset=utf-8";

inline int listenOnLoopback(std::uint16_t port) {
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    const int on = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int status = bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address);
    if (status == 0) status = listen(listener, 4096);
    if (status != 0) throw std::system_error{errno, std::system_category(), "cannot listen"};
    return listener;
}

/// `main`, for the arguments PORT THREADS. Each thread calls `serve` with a listener of its own.
inline int serveOnThreads(int argc, char** argv, void (*serve)(int listener)) {
    if (argc != 3) return 2;
    const auto port = static_cast<std::uint16_t>(std::stoul(argv[1]));
    std::vector<std::jthread> threads(std::stoul(argv[2]));
    for (std::jthread& thread : threads) thread = std::jthread{serve, listenOnLoopback(port)};
    return 0;
}

/// `answer` takes the bytes of one read, and gives false if the client has gone.
template <typename T>
concept BareConnection = requires(T connection, int fd, std::string_view bytes) {
    { connection.answer(fd, bytes) } -> std::same_as<bool>;
};

/// Reads once for each edge, so a client must send no more than 32 KiB before it waits for an answer.
template <BareConnection Connection>
[[noreturn]] void runEpollLoop(int listener) {
    const int epoll = epoll_create1(0);
    const auto watch = [epoll](int fd) {
        epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = fd}};
        epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
    };
    std::vector<std::unique_ptr<Connection>> byDescriptor;
    const auto acceptAll = [&] {
        for (;;) {
            const int client = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK);
            if (client < 0) return;
            const auto index = static_cast<std::size_t>(client);
            byDescriptor.resize(std::max(byDescriptor.size(), index + 1));
            byDescriptor[index] = std::make_unique<Connection>();
            watch(client);
        }
    };
    std::array<char, 32768> input{};
    const auto answer = [&](int client) {
        const ssize_t count = recv(client, input.data(), input.size(), 0);
        if (count < 0 && errno == EAGAIN) return; // the read before took what this edge was for
        Connection& connection = *byDescriptor[static_cast<std::size_t>(client)];
        const bool isOpen = count > 0 && connection.answer(client, {input.data(), static_cast<std::size_t>(count)});
        if (!isOpen) close(client);
    };

    watch(listener);
    std::array<epoll_event, 256> events{};
    for (;;) {
        const int count = epoll_wait(epoll, events.data(), events.size(), -1);
        for (const epoll_event& event : std::span{events}.first(static_cast<std::size_t>(std::max(count, 0)))) {
            if (event.data.fd == listener) {
                acceptAll();
            } else {
                answer(event.data.fd);
            }
        }
    }
}
