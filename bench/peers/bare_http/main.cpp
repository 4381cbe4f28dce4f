// The floor for an HTTP server: an epoll loop that answers each read with a canned reply, and parses nothing.
//   bare-http PORT THREADS

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

/// As long as pinwheel-http's.
constexpr std::string_view reply = "HTTP/1.1 200 OK\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\nContent-Type: "
                                   "text/plain; charset=utf-8\r\nContent-Length: 13\r\n\r\nHello, World!";

void watch(int epoll, int fd) {
    epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = fd}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

void acceptAll(int epoll, int listener) {
    for (;;) {
        const int client = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK);
        if (client < 0) return;
        watch(epoll, client);
    }
}

/// Takes whatever has come for one request. False if the client has gone.
bool answer(int client, std::span<char> request) {
    if (recv(client, request.data(), request.size(), 0) <= 0) return false;
    return send(client, reply.data(), reply.size(), MSG_NOSIGNAL) >= 0;
}

void serve(std::uint16_t port) {
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    const int on = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int status = bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address);
    if (status == 0) status = listen(listener, 4096);
    if (status != 0) {
        std::perror("bare-http");
        return;
    }

    const int epoll = epoll_create1(0);
    watch(epoll, listener);
    std::array<epoll_event, 256> events{};
    std::array<char, 4096> request{};
    for (;;) {
        const int count = epoll_wait(epoll, events.data(), events.size(), -1);
        for (const epoll_event& event : std::span{events}.first(static_cast<std::size_t>(std::max(count, 0)))) {
            const int fd = event.data.fd;
            if (fd == listener) {
                acceptAll(epoll, listener);
                continue;
            }
            const bool isOpen = answer(fd, request);
            if (!isOpen) close(fd);
        }
    }
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    std::vector<std::jthread> threads(std::stoul(argv[2]));
    for (std::jthread& thread : threads) thread = std::jthread{serve, static_cast<std::uint16_t>(std::stoul(argv[1]))};
}
