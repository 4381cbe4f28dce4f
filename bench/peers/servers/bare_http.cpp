// The floor for an HTTP server: an epoll loop that answers each read with a canned reply, and parses nothing.
//   bare-http PORT THREADS

#include "epoll_server.hpp"

namespace {

struct CannedConnection {
    /// As long as pinwheel-http's.
    static constexpr std::string_view reply = "HTTP/1.1 200 OK\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\nContent-Type: "
                                              "text/plain; charset=utf-8\r\nContent-Length: 13\r\n\r\nHello, World!";

    static bool answer(int fd, std::string_view /*request*/) {
        return send(fd, reply.data(), reply.size(), MSG_NOSIGNAL) >= 0;
    }
};

} // namespace

int main(int argc, char** argv) { return serveOnThreads(argc, argv, runEpollLoop<CannedConnection>); }
