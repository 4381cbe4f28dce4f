#pragma once

// An HTTP server whose requests cost what they ask for, and a client that keeps one connection to it.

#include "server_host.hpp"

#include <http/transport.hpp>
#include <support/certificates.hpp>

#include <pinwheel/core/fiber_local.hpp>

namespace pinwheel::test {

/// `/{us}/{tag}` holds the shard for that long, and answers "TAG@SHARD". So do its namesakes below `/exempt`, `/local`,
/// which makes a FiberLocal, and `/handle`, which calls `currentFiber`. `/sleep/{us}/{tag}` leaves the shard free.
[[nodiscard]] inline HttpRouter workRoutes() {
    const auto lengthOf = [](const HttpRequest& request) { return 1us * std::stol(std::string{request.param("us")}); };
    const auto work = [=](const HttpRequest& request, HttpResponse& response) {
        if (request.path().starts_with("/sleep")) {
            sleepFor(lengthOf(request));
        } else if (lengthOf(request) != 0us) {
            holdShard(lengthOf(request));
        }
        return response.send(std::string{request.param("tag")} + '@' + std::to_string(thisShard()));
    };
    HttpRouter routes;
    routes.any("/{us}/{tag}", work).get("/sleep/{us}/{tag}", work);
    routes.get("/exempt/{us}/{tag}", work, {.exemptFromShedding = true});
    routes.get("/local/{us}/{tag}", [=](const HttpRequest& request, HttpResponse& response) {
        static FiberLocal<int> visits;
        ++*visits;
        return work(request, response);
    });
    routes.get("/handle/{us}/{tag}", [=](const HttpRequest& request, HttpResponse& response) {
        (void)currentFiber();
        return work(request, response);
    });
    return routes;
}

/// A server's context and a client's, or neither.
struct Security {
    std::optional<TlsContext> server = {};
    std::optional<TlsContext> client = {};

    /// Plain, and TLS if the build has it. Call it outside a simulation.
    [[nodiscard]] static std::vector<Security> all() {
        std::vector<Security> all(1);
#ifdef PINWHEEL_TLS
        const Certificate certificate;
        all.push_back({TlsContext::server(certificate.file(), certificate.keyFile()),
                       TlsContext::client({.caFile = certificate.file()})});
#endif
        return all;
    }
};

[[nodiscard]] inline std::string requestFor(const std::string& path) {
    return "GET " + path + " HTTP/1.1\r\nHost: h\r\n\r\n";
}

class Visitor {
public:
    struct Answer {
        std::string head;
        std::string body;

        [[nodiscard]] int status() const { return std::stoi(head.substr(9)); }
        [[nodiscard]] std::string tag() const { return body.substr(0, body.find('@')); }
        [[nodiscard]] unsigned shard() const {
            return static_cast<unsigned>(std::stoul(body.substr(tag().size() + 1)));
        }
    };

    [[nodiscard]] static Result<Visitor> over(TcpStream tcp, [[maybe_unused]] const Security& security = {}) {
#ifdef PINWHEEL_TLS
        if (security.client)
            return Visitor{
                detail::Transport{PINWHEEL_TRY(TlsStream::connect(std::move(tcp), *security.client, "localhost"))}};
#endif
        return Visitor{detail::Transport{std::move(tcp)}};
    }
    [[nodiscard]] static Result<Visitor> connect(const Address& address, const Security& security = {}) {
        return over(PINWHEEL_TRY(TcpStream::connect(address)), security);
    }

    [[nodiscard]] Result<void> send(std::string_view bytes) {
        PINWHEEL_TRY(stream_.writeAll(bytes));
        return stream_.flush();
    }
    [[nodiscard]] Result<Answer> receive() {
        Answer answer{.head = std::string{PINWHEEL_TRY(stream_.readUntil("\r\n\r\n", 1000))}};
        answer.body.resize(std::stoul(answer.head.substr(answer.head.find("Content-Length: ") + 16)));
        PINWHEEL_TRY(stream_.readExactly(answer.body));
        return answer;
    }
    [[nodiscard]] Result<Answer> get(const std::string& path) {
        PINWHEEL_TRY(send(requestFor(path)));
        return receive();
    }
    /// Waits until the server closes, and gives how long that took.
    [[nodiscard]] Duration awaitClose() {
        const Clock::time_point start = now();
        EXPECT_EQ(readUpTo(stream_), "");
        return now() - start;
    }

    [[nodiscard]] detail::Transport& transport() noexcept { return stream_.inner(); }

private:
    explicit Visitor(detail::Transport transport) : stream_{std::move(transport)} {}

    detail::HttpStream stream_;
};

/// Runs `clients` on a fiber, beside a host that serves `workRoutes` until SIGTERM. `alongside` runs once on each
/// shard, on a fiber that is cancelled at the end.
struct VisitedServer {
    RuntimeOptions runtime = {.shards = 2};
    HttpOptions http = {};
    HttpRouter routes = workRoutes();
    std::function<void()> alongside = [] {};
    std::uint64_t seeds = sanitized ? 1 : 3;

    void visit(const std::function<void(const ServerHost&)>& clients) const {
        expectAllPass(seeds,
                      [&](Simulation& sim) {
                          const ServerHost server{sim, runtime, [&](ServerHost& self) {
                                                      const HttpServer serving{anyHost(serverPort), routes, http};
                                                      const Fiber<void> others = spawn([&] { invokeOnAll(alongside); });
                                                      self.awaitSignal();
                                                  }};
                          inFiber([&] { clients(server); });
                      },
                      {.maxNetworkDelay = 100us});
    }
};

[[nodiscard]] inline std::vector<Visitor> visitorsOf(const ServerHost& server, int count,
                                                     const Security& security = {}) {
    std::vector<Visitor> visitors;
    visitors.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) visitors.push_back(Visitor::connect(server.address(), security).value());
    return visitors;
}

/// Runs `visit` for all of them at once.
inline void withEach(std::span<Visitor> visitors, const std::function<void(Visitor&)>& visit) {
    Scope all;
    for (Visitor& visitor : visitors) all.spawn([&] { visit(visitor); });
    all.join().value();
}

} // namespace pinwheel::test
