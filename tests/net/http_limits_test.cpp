// What a client can make large or long.

#include "http_fixture.hpp"
#include "http_in_memory.hpp"

#include "http/h1/arrival_limit.hpp"
#include "http/h1/message/body_decoder.hpp"
#include "http/h1/pooled_exchange.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

namespace pinwheel::test {
namespace {

std::string repeated(std::string_view text, std::size_t count) {
    std::string all;
    for (std::size_t i = 0; i < count; ++i) all += text;
    return all;
}

std::string headOfPost(const std::string& target, std::size_t length, const std::string& headers = "") {
    return "POST " + target + " HTTP/1.1\r\nHost: h\r\n" + headers + "Content-Length: " + std::to_string(length) +
           "\r\n\r\n";
}

struct HttpLimits : Http {
    HttpLimits() { shards = 1; }

    /// Asks before it sends anything.
    [[nodiscard]] bool hasRoomFor(std::size_t length) const {
        TcpStream client = send(headOfPost("/echo", length, "Expect: 100-continue\r\n"));
        const std::string status = readUpTo(client, 12);
        EXPECT_THAT(status, testing::AnyOf("HTTP/1.1 100", "HTTP/1.1 503"));
        return status.ends_with("100");
    }
    void waitForRoom(std::size_t exactly) const {
        waitUntil([&] { return hasRoomFor(exactly) && !hasRoomFor(exactly + 1); });
    }
};

TEST_F(HttpLimits, ThatNoRequestCouldMeetAreRefused) {
    onShards(1, [&] {
        const auto refusalOf = [&](const HttpOptions& options) {
            return messageOf<std::invalid_argument>([&] { const HttpServer refused{loopback(), routes, options}; });
        };
        EXPECT_EQ(refusalOf({.maxHeaderBytes = 255}), "maxHeaderBytes is 255; it must be at least 256");
        EXPECT_THAT(refusalOf({.headerTimeout = 0s}), HasSubstr("timeout is zero or less"));
    });
}

TEST_F(HttpLimits, BodiesShareOneTotal) {
    serve(
        [&] {
            TcpStream announcer = send(headOfPost("/echo", 1000));
            TcpStream holder = send(headOfPost("/echo", 601) + std::string(600, 'x'));
            waitForRoom(400);
            EXPECT_THAT(ask(headOfPost("/echo", 400) + std::string(400, 'x')), StartsWith("HTTP/1.1 200"));
            EXPECT_THAT(ask(headOfPost("/echo", 401) + std::string(401, 'x') + rootRequest),
                        testing::AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("close"), Not(HasSubstr("root"))));
            EXPECT_THAT(ask(chunkedHead + repeated("1\r\nx\r\n", 401) + "0\r\n\r\n"), StartsWith("HTTP/1.1 503"));
            EXPECT_THAT(ask(headOfPost("/echo", 9'000'000)), StartsWith("HTTP/1.1 413"));
            EXPECT_EQ(get("/"), rootResponse);

            EXPECT_TRUE(announcer.writeAll(std::string(401, 'x')));
            EXPECT_EQ(readUpTo(announcer, 12), "HTTP/1.1 503");
            EXPECT_TRUE(holder.writeAll("x"));
            EXPECT_EQ(readUpTo(holder, 12), "HTTP/1.1 200");
            EXPECT_TRUE(hasRoomFor(1000)); // though both are still connected
        },
        {.maxBufferedBodyBytes = 1000});
}

TEST_F(HttpLimits, ABodyWhoseChunksAreMalformedCountsNoMore) {
    serve(
        [&] {
            EXPECT_THAT(ask(chunkedHead + "5\r\n12345\r\nbad\n"), StartsWith("HTTP/1.1 400"));
            EXPECT_TRUE(hasRoomFor(10));
        },
        {.maxBufferedBodyBytes = 10});
}

TEST_F(HttpLimits, EachShardHasItsOwnTotal) {
    shards = 2;
    std::atomic<int> held = 0;
    routes.post("/hold", [&](Request, HttpResponse&) {
        ++held;
        waitUntil([&] { return held == 2; });
    });
    serve(
        [&] {
            TcpStream first = send(headOfPost("/hold", 3) + "123");
            TcpStream second = send(headOfPost("/hold", 3) + "123");
            EXPECT_EQ(readUpTo(second, 12), "HTTP/1.1 200");
            EXPECT_EQ(readUpTo(first, 12), "HTTP/1.1 200");
        },
        {.server = {.balancing = Balancing::RoundRobin}, .maxBufferedBodyBytes = 3});
}

/// Of the whole pages in a range, which need not be mapped any more.
std::size_t residentPagesIn(std::uintptr_t start, std::size_t size) {
    const auto pageSize = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    std::size_t count = 0;
    for (std::uintptr_t page = start / pageSize + 1; page < (start + size) / pageSize; ++page) {
        unsigned char state = 0;
        if (mincore(reinterpret_cast<void*>(page * pageSize), pageSize, &state) == 0) count += state & 1U;
    }
    return count;
}

TEST(HttpMemory, ALargeBodysPagesGoBackToTheKernel) {
    if (sanitized || emulated()) GTEST_SKIP() << "the memory is not the allocator's own";
    const std::string large(3'000'000, 'x');
    detail::BodyBudget budget{.limit = SIZE_MAX};
    detail::BodyBuffer body{budget};
    for (int round = 0; round < 3; ++round) { // glibc unmaps the first by itself
        MemorySource source{{large}};
        ASSERT_TRUE(body.readAll(source, large.size(), SIZE_MAX));
        const auto start = reinterpret_cast<std::uintptr_t>(body.view().data());
        EXPECT_GT(residentPagesIn(start, large.size()), 0U);
        body.clear();
        EXPECT_EQ(residentPagesIn(start, large.size()), 0U);
    }
}

TEST(HttpMemory, WhatALargeHeadTookIsNotKept) {
    inFiber([] {
        detail::HttpService service;
        detail::ExchangePool<detail::PooledExchange> pool{1};
        const auto bytesKeptAfter = [&](const std::string& request) {
            std::unique_ptr<detail::PooledExchange> pooled = pool.take(service);
            std::string_view input = request;
            EXPECT_TRUE(pooled->parser.take(input));
            EXPECT_EQ(input, "");
            pool.giveBack(std::move(pooled));
            return pool.take(service)->retainedBytes();
        };
        const std::size_t bytesWhenNew = pool.take(service)->retainedBytes();
        EXPECT_GT(bytesKeptAfter(rootRequest), bytesWhenNew);
        EXPECT_EQ(bytesKeptAfter("GET /?" + repeated("a&", 10'000) + " HTTP/1.0\r\n\r\n"), bytesWhenNew);
        EXPECT_EQ(bytesKeptAfter("GET /" + repeated("/", 10'000) + " HTTP/1.0\r\n\r\n"), bytesWhenNew);
        EXPECT_EQ(bytesKeptAfter("GET / HTTP/1.0\r\n" + repeated("a:\r\n", 10'000) + "\r\n"), bytesWhenNew);
    });
}

/// Exits with 0 if a body that there is no memory for gets 503, and leaves nothing counted.
[[noreturn]] void receiveABodyBeyondTheAddressSpace() {
    const std::string piece(1 << 20, 'x');
    detail::BodyBudget budget{.limit = SIZE_MAX};
    detail::BodyBuffer body{budget};
    MemorySource source{std::vector<std::string_view>(1000, piece)};

    rlim_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages;
    const rlim_t bytes = pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + 10 * piece.size();
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_AS, &limit);
    const detail::Refusable<> received = body.readAll(source, 1000 * piece.size(), SIZE_MAX);
    _exit(!received && received.error().status == 503 && budget.used == 0 ? 0 : 1);
}

TEST(HttpMemory, ABodyThatCannotBeAllocatedGives503) {
    if (sanitized || emulated()) GTEST_SKIP() << "the memory is not the allocator's own";
    EXPECT_EXIT(receiveABodyBeyondTheAddressSpace(), testing::ExitedWithCode(0), "");
}

TEST_F(HttpLimits, BlankLinesBeforeEachRequestAreBounded) {
    const std::string most = repeated("\r\n", 150);
    serve(
        [&] {
            EXPECT_EQ(ask(most + rootRequest + most + rootRequest), rootResponse + rootResponse);
            EXPECT_THAT(ask(most + "\r\n" + rootRequest), StartsWith("HTTP/1.1 400"));
            TcpStream client = send(most);
            sleepFor(5ms); // so that the server is idle in between
            EXPECT_TRUE(client.writeAll("\r\n"));
            EXPECT_THAT(answers(std::move(client)), HasSubstr("blank lines"));
        },
        {.maxHeaderBytes = 300});
}

TEST_F(HttpLimits, TheIdleTimeCountsFromTheLastResponse) {
    ManualClock clock;
    RuntimeOptions options = unpinned(1);
    options.reactor.clock = &clock;
    Runtime{options}.run([&] {
        const HttpServer timed{loopback(), routes, {.idleTimeout = 60s}};
        BufferedStream client{TcpStream::connect(timed.localAddress()).value()};
        for (int i = 0; i < 5; ++i) {
            ASSERT_TRUE(client.writeAll(rootRequest + "\r\n") && client.readUntil("root", 1000)) << i;
            clock.advance(40s);
            settle();
        }
        EXPECT_TRUE(client.writeAll("\r\n") && client.flush());
        settle();
        clock.advance(21s);
        EXPECT_EQ(client.fill().value_or(0), 0U);
    });
}

TEST_F(HttpLimits, ChunkFramingIsBoundedByTheBody) {
    const std::string extension = ";" + std::string(100, 'e') + "\r\n";
    const auto statusFor = [&](const std::string& chunks) { return ask(chunkedHead + chunks + "\r\n").substr(9, 3); };
    serve(
        [&] {
            EXPECT_EQ(statusFor(repeated("1;short=one\r\nx\r\n", 10'000) + "0\r\n"), "200");
            EXPECT_EQ(statusFor(repeated("80" + extension + std::string(0x80, 'x') + "\r\n", 100) + "0\r\n"), "200");
            EXPECT_EQ(statusFor(repeated("1" + extension + "x\r\n", 100) + "0\r\n"), "431");
            EXPECT_EQ(statusFor(repeated(std::string(100, '0') + "1\r\nx\r\n", 100) + "0\r\n"), "431");
            EXPECT_EQ(statusFor("0" + extension + repeated("a:\r\n", 74)), "200");
            EXPECT_EQ(statusFor("0\r\n" + repeated("a:\r\n", 75)), "431");
        },
        {.maxHeaderBytes = 300});
}

/// Offers `take` an incomplete line, and then offers it again with a line feed put among the bytes that it has seen.
/// Only a second search could find that, and would refuse the line.
template <std::invocable<std::string_view&> Take>
void expectNoSecondSearch(const std::string& start, Take take) {
    const std::string first = start + "xxxx";
    std::string_view input = first;
    ASSERT_TRUE(take(input)) << start;

    std::string second{input};
    second[second.size() - 2] = '\n';
    second += 'x';
    input = second;
    EXPECT_TRUE(take(input)) << start;
    EXPECT_EQ(input, second);
}

TEST(HttpScanning, NoByteOfAnIncompleteLineIsSearchedTwice) {
    detail::RequestHead head;
    detail::HeadParser parser{1000, head};
    expectNoSecondSearch(postHead + "A: ", [&](std::string_view& input) { return parser.take(input); });
    for (const char* start : {"1;", "0\r\nA: "}) {
        detail::BodyDecoder decoder{std::nullopt, 1000};
        expectNoSecondSearch(start, [&](std::string_view& input) { return decoder.takePiece(input, 1000); });
    }
}

TEST(HttpArrivalLimit, AllowsWhatArrivedInTimeAndLittleMore) {
    ManualClock clock;
    inFiber(
        [&] {
            auto [client, accepted] = connectedPair();
            detail::Transport server{std::move(accepted)};
            detail::ArrivalLimit limit{1s, server};
            limit.noteRead(100'000'000);
            limit.checkTime();
            EXPECT_TRUE(limit.allowsAnotherRead());

            ASSERT_TRUE(client.writeAll(std::string(1000, 'x')) && server.awaitRequest({}));
            clock.advance(2s);
            limit.checkTime();
            EXPECT_TRUE(limit.allowsAnotherRead());
            limit.noteRead(64 * 1024 + 999);
            limit.checkTime();
            EXPECT_TRUE(limit.allowsAnotherRead());
            limit.noteRead(1);
            limit.checkTime();
            EXPECT_FALSE(limit.allowsAnotherRead());
        },
        {.clock = &clock});
}

TEST_F(HttpLimits, AWriteThatIsCancelledWithoutWaitingLeavesTheBodyUnfinished) {
    routes.get("/cut", [](Request, HttpResponse& response) {
        currentFiber().cancel();
        const auto writeUntilCancelled = [&] {
            for (;;) ASSERT_TRUE(response.write("x"));
        };
        EXPECT_THROW(writeUntilCancelled(), Cancelled); // and the handler goes on, as it does after `withTimeout`
        const CancelShield shield;
        EXPECT_EQ(errorOf(response.write("y")), std::errc::broken_pipe);
    });
    serve([&] { EXPECT_THAT(get("/cut"), Not(EndsWith("0\r\n\r\n"))); });
}

TEST_F(HttpLimits, ABodyIsFollowedByANulAndNotByAnEarlierOne) {
    shards = 1;
    routes.post("/c", [](Request request, HttpResponse& response) {
        const char* const text = request.body().data();
        return response.send("[" + std::string{text} + "]");
    });
    const auto post = [&](const std::string& rest) { return ask("POST /c HTTP/1.1\r\nHost: h\r\n" + rest); };
    serve([&] {
        EXPECT_THAT(post("Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"), EndsWith("[]"));
        EXPECT_THAT(post("Content-Length: 9\r\n\r\n123456789"), EndsWith("[123456789]"));
        EXPECT_THAT(post("Content-Length: 2\r\n\r\n42"), EndsWith("[42]"));
    });
}

TEST(HttpTimeouts, ThatOfAHeadBeginsOnceEarlierResponsesAreSent) {
    HttpRouter routes = testRoutes();
    routes.get("/large", [](Request, HttpResponse& response) { return response.send(std::string(30'000, 'x')); });
    ManualClock clock{ManualClock::Mode::SkipWhenIdle};
    RuntimeOptions options = unpinned(1);
    options.reactor.clock = &clock;
    Runtime{options}.run([&] {
        const Address address = Address::parse("unix:@pinwheel-slow-reader-" + std::to_string(getpid())).value();
        const HttpServer server{address, routes, {.headerTimeout = 10s, .writeTimeout = 1h}};
        for (std::size_t requests = 1; requests < 16; ++requests) { // for one of these, only the last flush has to wait
            BufferedStream client{TcpStream::connect(address).value()};
            ASSERT_TRUE(client.writeAll(repeated("GET /large HTTP/1.1\r\nHost: h\r\n\r\n", requests) + "GET / HT"));
            ASSERT_TRUE(client.flush());
            sleepFor(9s);
            int received = 0;
            ASSERT_EQ(ioctl(client.inner().fd(), FIONREAD, &received), 0);
            if (static_cast<std::size_t>(received) > requests * 30'000) continue; // the server has not had to wait
            for (std::size_t i = 0; i < requests; ++i) ASSERT_TRUE(client.readUntil(std::string(30'000, 'x'), 1000));
            sleepFor(9s);
            ASSERT_TRUE(client.writeAll("TP/1.1\r\nHost: h\r\n\r\n"));
            EXPECT_EQ(client.readUntil("\r\n", 100).value_or(""), "HTTP/1.1 200 OK");
        }
    });
}

TEST_F(HttpLimits, OthersRunBetweenSlowRequestsAndSlowPieces) {
    int turns = 0;
    std::vector<int> turnsSeen;
    const auto work = [&] {
        turnsSeen.push_back(turns);
        computeFor(2 * Config{}.idlerInterval);
    };
    routes.get("/slow", [&](Request, HttpResponse&) { work(); });
    routes.get("/slow-pieces", [&](Request, HttpResponse& response) {
        for (int i = 0; i < 10; ++i) {
            work();
            EXPECT_TRUE(response.write("x"));
        }
    });
    serve([&] {
        const Fiber<void> other = spawn([&] {
            for (;;) {
                ++turns;
                yield();
            }
        });
        EXPECT_THAT(ask(repeated("GET /slow HTTP/1.1\r\nHost: h\r\n\r\n", 10)), StartsWith("HTTP/1.1 200"));
        EXPECT_THAT(get("/slow-pieces"), StartsWith("HTTP/1.1 200"));
    });
    EXPECT_EQ(turnsSeen.size(), 20U);
    EXPECT_EQ(std::ranges::adjacent_find(turnsSeen), turnsSeen.end()) << testing::PrintToString(turnsSeen);
}

} // namespace
} // namespace pinwheel::test
