#include "server_host.hpp"
#include "soak.hpp"

#include <kv/session.hpp>

#include <csignal>
#include <map>
#include <set>

namespace pinwheel::test {
namespace {

using Client = BufferedStream<TcpStream>;

/// Runs `count` fibers of `client` on the body's host, and sends SIGTERM after `delay` or once they have all ended.
void runClients(Simulation& sim, const ServerHost& server, int count, Duration delay,
                const std::function<void(Client&, int number)>& client) {
    inFiber([&] {
        Scope clients;
        for (int number = 0; number < count; ++number) {
            clients.spawn([&, number] {
                sleepFor(randomDelay(sim, 4ms));
                Result<TcpStream> stream = TcpStream::connect(server.host().address(serverPort));
                if (!stream) return;
                Client connection{std::move(*stream)};
                client(connection, number);
            });
        }
        (void)clients.join(delay);
        server.host().signal(SIGTERM);
        clients.join().value();
    });
    check(sim, server.host().join(1min).has_value(), "the server did not end");
}

// ---- The drain

/// The body of one response with a Content-Length.
Result<std::string> readResponse(Client& client) {
    const std::string head{PINWHEEL_TRY(client.readUntil("\r\n\r\n", 1000))};
    std::string body(std::stoul(head.substr(head.find("Content-Length: ") + 16)), '\0');
    PINWHEEL_TRY(client.readExactly(body));
    return body;
}

TEST_P(Soak, Drain) {
    soak([](Simulation& sim, unsigned shards) {
        const bool resets = maybeInjectResets(sim);
        const bool isHurried = oneIn(sim, 4);
        std::set<std::string> handled;
        std::set<std::string> answered;
        int running = 0;

        const ServerHost server{sim, randomRuntime(sim, shards), [&](ServerHost& self) {
                                    HttpRouter routes;
                                    routes.post("/{id}", [&](const HttpRequest& request, HttpResponse& response) {
                                        ++running;
                                        const AtExit ended{[&] { --running; }};
                                        check(sim, handled.emplace(request.param("id")).second,
                                              "a request was handled twice");
                                        submitTo(randomShard(sim), [&] { dawdle(sim); });
                                        (void)response.send(request.body());
                                    });
                                    HttpServer http{anyHost(serverPort), routes, {.server = randomServer(sim)}};
                                    self.awaitSignal();
                                    const Clock::time_point start = now();
                                    http.stop(isHurried ? randomDelay(sim, 1ms) : 10s);
                                    check(sim, now() - start < 5s, "an idle connection held the drain up");
                                    check(sim, running == 0, "a handler outlived the drain");
                                    checkAllClosed(sim, http);
                                }};

        runClients(sim, server, 6, randomDelay(sim, 20ms), [&](Client& client, int number) {
            for (int round = 0; round < 4; ++round) {
                const std::string id = std::to_string(number) + '-' + std::to_string(round);
                const std::string body = patterned(oneIn(sim, 8) ? 20'000 : 20);
                const std::string head =
                    "POST /" + id + " HTTP/1.1\r\nHost: x\r\nContent-Length: " + std::to_string(body.size());
                if (!client.writeAll(head) || !client.flush()) return;
                dawdle(sim);
                if (!client.writeAll("\r\n\r\n" + body)) return;
                const Result<std::string> response = readResponse(client);
                if (!response) return;
                check(sim, *response == body, "a response is wrong");
                answered.insert(id);
            }
            if (oneIn(sim, 2)) (void)client.fill(); // stays until the server closes
        });
        check(sim, resets || isHurried || answered == handled, "a request was handled, but its answer was lost");
    });
}

// ---- moveTo

/// Each line names a shard, which answers with its own number.
void answerOnTheNamedShard(Simulation& sim, TcpStream stream, int& running) {
    ++running;
    const AtExit ended{[&] { --running; }};
    if (oneIn(sim, 4)) { // with what an earlier move brought along still unread
        (void)stream.moveTo(randomShard(sim));
        return;
    }
    Client connection{std::move(stream)};
    while (connection.awaitRequest()) {
        while (!connection.buffered().contains('\n')) {
            if (connection.fill().value_or(0) == 0) return;
        }
        const std::size_t length = connection.buffered().find('\n') + 1;
        const std::string line{connection.buffered().substr(0, length)};
        const auto wanted = static_cast<unsigned>(std::stoul(line));
        if (wanted != thisShard()) {
            dawdle(sim);
            (void)connection.moveTo(wanted);
            return;
        }
        connection.consume(length);
        if (!connection.writeAll(line)) return;
    }
}

TEST_P(Soak, MoveTo) {
    soak([](Simulation& sim, unsigned shards) {
        const bool resets = maybeInjectResets(sim);
        const bool drainsEarly = oneIn(sim, 2);
        int running = 0;
        int finished = 0;

        const ServerHost server{
            sim, randomRuntime(sim, shards), [&](ServerHost& self) {
                TcpServer tcp{anyHost(serverPort),
                              [&](TcpStream stream) { answerOnTheNamedShard(sim, std::move(stream), running); },
                              randomServer(sim)};
                self.awaitSignal();
                if (oneIn(sim, 4)) shutdown();
                tcp.stop(randomDelay(sim, 10ms));
                check(sim, running == 0, "a handler outlived the drain");
                if (!isCancelled()) checkAllClosed(sim, tcp);
            }};

        runClients(sim, server, 4, drainsEarly ? randomDelay(sim, 10ms) : 1h, [&](Client& client, int number) {
            for (int round = 0; round < 2; ++round) {
                std::string lines;
                for (int i = 0; i < 4; ++i)
                    lines += std::to_string(sim.random(shards)) + ' ' + std::to_string(number) + '\n';
                std::string echoed(lines.size(), '\0');
                if (!client.writeAll(lines) || !client.readExactly(echoed)) return;
                check(sim, echoed == lines, "a move lost, repeated or reordered bytes");
            }
            ++finished;
        });
        check(sim, resets || drainsEarly || finished == 4, "a moved connection was dropped");
    });
}

// ---- The key-value server

std::string bulk(std::string_view bytes) {
    return '$' + std::to_string(bytes.size()) + "\r\n" + std::string{bytes} + "\r\n";
}

/// Commands on one client's own keys, and the replies that Redis would give.
class KvScript {
public:
    KvScript(Simulation& sim, int client) : sim_{sim}, prefix_{std::to_string(client) + ':'} {}

    void addRandomCommand() {
        const std::string key = randomKey();
        const std::string other = randomKey();
        const std::string value = patterned(oneIn(sim_, 30) ? 40'000 : 1 + sim_.random(20));
        switch (sim_.random(6)) {
        case 0: add({"GET", key}, replyFor(key)); break;
        case 1: add({"MGET", key, other}, "*2\r\n" + replyFor(key) + replyFor(other)); break;
        case 2: add({"DEL", key, other}, ':' + std::to_string(erase(key, other)) + "\r\n"); break;
        case 3:
            add({"MSET", key, value, other, value}, "+OK\r\n");
            values_[key] = value;
            values_[other] = value;
            break;
        case 4:
            add({"SET", key, value, "EX", "100"}, "+OK\r\n");
            values_[key] = value;
            break;
        default: add({"SET", prefix_ + "brief", value, "PX", "1"}, "+OK\r\n"); break;
        }
    }

    /// Sends what has been added, in one pipeline. False if the connection has ended.
    [[nodiscard]] bool play(Client& client) {
        std::string replies(expected_.size(), '\0');
        if (!client.writeAll(std::exchange(commands_, {})) || !client.readExactly(replies)) return false;
        check(sim_, replies == std::exchange(expected_, {}), "a reply is wrong");
        return true;
    }

    void add(std::initializer_list<std::string_view> words, const std::string& reply) {
        commands_ += '*' + std::to_string(words.size()) + "\r\n";
        for (const std::string_view word : words) commands_ += bulk(word);
        expected_ += reply;
    }

private:
    [[nodiscard]] std::string randomKey() { return prefix_ + std::to_string(sim_.random(4)); }

    [[nodiscard]] std::string replyFor(const std::string& key) const {
        return values_.contains(key) ? bulk(values_.at(key)) : "$-1\r\n";
    }

    [[nodiscard]] std::size_t erase(const std::string& key, const std::string& other) {
        const std::size_t erased = values_.erase(key);
        return erased + values_.erase(other);
    }

    Simulation& sim_;
    const std::string prefix_;
    std::map<std::string, std::string> values_;
    std::string commands_;
    std::string expected_;
};

TEST_P(Soak, KeyValue) {
    kv::useHashSecret({1, 2});
    soak([](Simulation& sim, unsigned shards) {
        const bool resets = maybeInjectResets(sim);
        const bool drainsEarly = oneIn(sim, 4);
        std::set<std::string> tickets;

        const ServerHost server{sim, randomRuntime(sim, shards), [&](ServerHost& self) {
                                    const Sharded<kv::BlockCache> caches;
                                    const Sharded<kv::Store> stores;
                                    const TcpServer tcp{
                                        anyHost(serverPort),
                                        [&](TcpStream stream) { kv::Session{std::move(stream), stores}.run(); },
                                        randomServer(sim)};
                                    self.awaitSignal();
                                }};

        constexpr int clients = 3;
        constexpr int rounds = 3;
        runClients(sim, server, clients, drainsEarly ? randomDelay(sim, 20ms) : 1h, [&](Client& client, int number) {
            KvScript script{sim, number};
            for (int round = 0; round < rounds; ++round) {
                for (std::uint64_t left = 1 + sim.random(6); left != 0; --left) script.addRandomCommand();
                if (!script.play(client) || !client.writeAll("INCR ticket\r\n")) return;
                const Result<std::string_view> ticket = client.readUntil("\r\n", 100);
                if (!ticket) return;
                check(sim, tickets.emplace(*ticket).second, "two clients got one ticket");
            }
            sleepFor(1s);
            script.add({"EXISTS", std::to_string(number) + ":brief"}, ":0\r\n");
            (void)script.play(client);
        });
        check(sim, resets || drainsEarly || tickets.size() == clients * rounds, "a client was dropped");
    });
}

} // namespace
} // namespace pinwheel::test
