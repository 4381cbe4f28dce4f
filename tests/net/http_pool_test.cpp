// Which connections the client keeps, reuses and closes.

#include "http_upstream.hpp"

namespace pinwheel::test {
namespace {

TEST(HttpPool, ReusesOnlyAConnectionThatWasReadToItsEnd) {
    inFiber([] {
        const auto connectionsForTwo = [](std::string_view reply, std::vector<HttpField> headers = {}) {
            const ScriptedUpstream upstream{[&](UpstreamEnd& end) { end.answerAll(reply); }};
            const HttpClient client;
            for (int i = 0; i < 2; ++i)
                EXPECT_EQ(client.send({.url = upstream.url(), .headers = headers})->status(), 200);
            return upstream.accepted;
        };
        EXPECT_EQ(connectionsForTwo(okReply), 1);
        EXPECT_EQ(
            connectionsForTwo("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n"), 1);
        EXPECT_EQ(connectionsForTwo("HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 0\r\n\r\n"), 1);
        EXPECT_EQ(connectionsForTwo("HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n"), 2);
        EXPECT_EQ(connectionsForTwo("HTTP/1.1 200 OK\r\nConnection: a, close\r\nContent-Length: 0\r\n\r\n"), 2);
        EXPECT_EQ(connectionsForTwo(okReply, {{"Connection", "close"}}), 2);
        EXPECT_EQ(connectionsForTwo("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nab"), 2);
        EXPECT_EQ(connectionsForTwo(std::string{okReply} + "HTTP/1.1 500 Unasked\r\nContent-Length: 0\r\n\r\n"), 2);
    });
}

TEST(HttpPool, RepeatsOnlyWhatIsSafeWhenAKeptConnectionProvesStale) {
    inFiber([] {
        for (const std::string_view farewell : {"", "reset", "HTTP/1.1 408 Timeout\r\nConnection: close\r\n\r\n"}) {
            // Each connection serves one request, and closes when it sees a second.
            const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
                end.answer(okReply);
                end.readHead();
                if (farewell == "reset") return end.reset();
                end.say(farewell);
            }};
            const std::string url = upstream.url();
            const auto isRepeated = [&](const HttpClientRequest& request) {
                const HttpClient client;
                EXPECT_EQ(summaryOf(client.get(url)), "200 ok");
                const Result<HttpReply> reply = client.send(request);
                EXPECT_TRUE(reply || requestWasSent(reply.error()));
                return reply && reply->status() == 200;
            };
            EXPECT_TRUE(isRepeated({.url = url}));
            EXPECT_TRUE(isRepeated({.method = "PUT", .url = url, .body = "abc"}));
            EXPECT_FALSE(isRepeated({.method = "POST", .url = url, .body = "abc"}));
            EXPECT_FALSE(isRepeated({.method = "PUT", .url = url, .body = sourceOf("abc")}));
        }

        const ScriptedUpstream closing{[](UpstreamEnd& end) { end.readHead(); }};
        EXPECT_EQ(errorOf(HttpClient{}.get(closing.url())), Error::EndOfStream);
        EXPECT_EQ(closing.accepted, 1);
    });
}

TEST(HttpPool, AnyRequestGoesOnANewConnectionIfTheKeptOneTookNoneOfIt) {
    inFiber([] {
        UpstreamEnd* first = nullptr;
        const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
            if (end.number == 0) first = &end;
            end.answerAll(okReply);
        }};
        const HttpClient client;
        EXPECT_EQ(summaryOf(client.get(upstream.url())), "200 ok");
        first->reset(); // with no wait before the next request, so epoll has yet to tell
        EXPECT_EQ(summaryOf(client.send({.method = "POST", .url = upstream.url(), .body = sourceOf("abc")})), "200 ok");
    });
}

TEST(HttpPool, ClosesAnIdleConnectionWhenItsServerDoesOrItsTimeIsUp) {
    inFiber([] {
        const ScriptedUpstream halfClosing{[](UpstreamEnd& end) {
            end.answer(okReply);
            sleepFor(5ms);
            EXPECT_TRUE(end.stream.shutdownWrite());
            end.readHead();
        }};
        const HttpClient patient{{.idleTimeout = Duration::max()}};
        EXPECT_TRUE(patient.get(halfClosing.url()));
        waitUntil([&] { return halfClosing.open == 0; });

        const ScriptedUpstream staying{answerAllWithOk};
        const HttpClient hasty{{.idleTimeout = 5ms}};
        for (int round = 0; round < 2; ++round) {
            EXPECT_TRUE(hasty.get(staying.url()));
            waitUntil([&] { return staying.open == 0; });
        }
    });
}

TEST(HttpPool, KeepsToItsBoundsAndServesInOrder) {
    inFiber([] {
        const ScriptedUpstream one{answerAllWithOk};
        const ScriptedUpstream two{answerAllWithOk};
        const ScriptedUpstream three{answerAllWithOk};
        const HttpClient client{{.maxConnectionsPerHost = 1, .maxConnections = 2}};
        const auto expectFull = [&](const ScriptedUpstream& upstream) {
            const std::error_code error = errorOf(client.get(upstream.url(), 5ms));
            EXPECT_EQ(error, std::errc::timed_out);
            EXPECT_EQ(error, HttpError::PoolIsFull);
            EXPECT_FALSE(requestWasSent(error));
        };

        Result<HttpReply> unread = client.get(one.url());
        expectFull(one);
        std::string order;
        Scope waiting;
        for (const char name : {'a', 'b', 'c'}) {
            waiting.spawn([&, name] {
                const HttpReply reply = client.get(one.url()).value();
                order += name;
            });
        }
        Result<HttpReply> alsoUnread = client.get(two.url()); // those that wait for one host hold up no other
        expectFull(three);
        EXPECT_EQ(summaryOf(std::move(alsoUnread)), "200 ok");
        EXPECT_EQ(summaryOf(std::move(unread)), "200 ok");
        EXPECT_TRUE(waiting.join());
        EXPECT_EQ(order, "abc");
        EXPECT_EQ(one.accepted, 1);

        EXPECT_EQ(summaryOf(client.get(three.url())), "200 ok");
        waitUntil([&] { return two.open == 0; }, "the connection that was idle for longest has made way");
        EXPECT_EQ(one.open, 1);
    });
}

TEST(HttpPool, ACancelledRequestClosesItsConnectionAndGivesItsPlaceBack) {
    inFiber([] {
        const ScriptedUpstream upstream{[](UpstreamEnd& end) { end.answerAll(end.number == 0 ? "" : okReply); }};
        const HttpClient client{{.maxConnections = 1}};
        {
            const auto sent = spawn([&] { return client.get(upstream.url()); });
            const auto queued = spawn([&] { return client.get(upstream.url()); });
            waitUntil([&] { return upstream.open == 1; });
        }
        waitUntil([&] { return upstream.open == 0; });
        EXPECT_EQ(summaryOf(client.get(upstream.url())), "200 ok");
    });
}

TEST(HttpPool, EachShardHasItsOwnWhichClosesWithTheLastCopyOnAnyThread) {
    constexpr unsigned shards = 4;
    Runtime runtime{unpinned(shards)};
    std::optional<HttpClient> client{std::in_place};
    runtime.run([&] {
        const HttpServer server{loopback(), HttpRouter{}.get("/", saying("ok"))};
        const auto connections = [&] {
            std::size_t total = 0;
            for (const std::size_t count : server.connections()) total += count;
            return total;
        };
        const std::string url = "http://" + server.localAddress().toString();
        for (int round = 0; round < 2; ++round)
            invokeOnAll([&] { EXPECT_EQ(summaryOf(HttpClient{*client}.get(url)), "200 ok"); });
        EXPECT_EQ(connections(), shards);
        offload([&] { client.reset(); });
        waitUntil([&] { return connections() == 0; });
    });
}

TEST(HttpPool, ClosesAtAStopAndAClientServesTheNextRun) {
    const HttpClient client;
    const std::size_t descriptorsBefore = entriesIn("/proc/self/fd");
    for (int run = 0; run < 2; ++run) {
        inFiber([&] {
            const ScriptedUpstream upstream{answerAllWithOk};
            EXPECT_EQ(summaryOf(client.get(upstream.url())), "200 ok");
        });
        EXPECT_EQ(entriesIn("/proc/self/fd"), descriptorsBefore);
    }
}

} // namespace
} // namespace pinwheel::test
