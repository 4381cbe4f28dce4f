// Routes and handlers work through the exchange alone, with no protocol and no socket.

#include "http_fixture.hpp"
#include "http_in_memory.hpp"

#include "http/exchange.hpp"
#include "http/request/target.hpp"

namespace pinwheel::test {
namespace {

struct HttpExchange : testing::Test {
    using Outcome = detail::Exchange::Outcome;
    static constexpr std::size_t maxBodyBytes = 10;

    /// Plays the protocol for one request. The response is left in `sink`.
    Outcome dispatch(std::string_view method, std::string_view target, MemorySource& source,
                     std::optional<std::uint64_t> bodyLength) {
        exchange.reset();
        sink.calls.clear();
        detail::RequestHead& head = exchange.head();
        head.method = method;
        head.target = target;
        head.headers.push_back({"X-Is", "here"});
        head.bodyLength = bodyLength;
        EXPECT_TRUE(detail::parseTarget(head));
        return exchange.dispatch(routes, peer, source, sink);
    }
    Outcome dispatch(std::string_view method, std::string_view target) {
        MemorySource source;
        const Outcome outcome = dispatch(method, target, source, 0);
        EXPECT_EQ(source.calls(), 0U);
        return outcome;
    }

    HttpRouter routes = testRoutes();
    detail::BodyBudget budget{.limit = 100};
    detail::Exchange exchange{maxBodyBytes, budget};
    MemoryPeer peer;
    MemorySink sink;
    CapturedLog log;
};

TEST_F(HttpExchange, AHandlerSeesTheWholeRequestAndItsAnswerReachesTheSink) {
    routes.add("PUT", "/objects/{key}", [](Request request, HttpResponse& response) {
        EXPECT_EQ(request.path(), "/objects/a b");
        EXPECT_EQ(request.query("v"), "2");
        EXPECT_EQ(request.header("x-is"), "here");
        EXPECT_EQ(request.peerAddress(), Address::parse("127.0.0.7:7").value());
        response.setStatus(201).addHeader("Key", request.param("key"));
        EXPECT_TRUE(response.send(request.body(), "a/b"));
    });
    inFiber([&] {
        for (const std::optional<std::uint64_t> length : {std::optional<std::uint64_t>{5}, {}}) {
            MemorySource source{{"ab", "cde"}};
            EXPECT_EQ(dispatch("PUT", "/objects/a%20b?v=2", source, length), Outcome::Answered);
            EXPECT_THAT(sink.calls, ElementsAre("begin 201 length=5", "write abcde", "end"));
            EXPECT_EQ(sink.headers, "Key: a b\r\n");
            EXPECT_EQ(sink.contentType, "a/b");
            EXPECT_EQ(budget.used, 5U);
        }
    });
}

TEST_F(HttpExchange, AStreamedBodyReachesTheSinkPieceByPiece) {
    routes.get("/stream", [](Request, HttpResponse& response) {
        EXPECT_TRUE(response.flush());
        for (const char* piece : {"ab", "", "c"}) EXPECT_TRUE(response.write(piece));
        response.closeConnection();
    });
    inFiber([&] { EXPECT_EQ(dispatch("GET", "/stream"), Outcome::Answered); });
    EXPECT_THAT(sink.calls,
                ElementsAre("begin 200 streamed", "flush", "write ab", "write c", "closeConnection", "end"));
}

TEST_F(HttpExchange, TheSinkGetsNoBodyWhereNoneIsWanted) {
    inFiber([&] {
        EXPECT_EQ(dispatch("HEAD", "/"), Outcome::Answered);
        EXPECT_THAT(sink.calls, ElementsAre("begin 200 length=4 bodiless", "end"));
        EXPECT_EQ(dispatch("HEAD", "/endless"), Outcome::Answered);
        EXPECT_THAT(sink.calls, ElementsAre("begin 200 streamed bodiless", "end"));
        EXPECT_EQ(dispatch("GET", "/empty"), Outcome::Answered);
        EXPECT_THAT(sink.calls, ElementsAre("begin 204 bodiless", "end"));
    });
}

TEST_F(HttpExchange, GivesTheServersOwnAnswers) {
    routes.get("/throw", [](Request, HttpResponse& response) {
        response.addHeader("Dropped", "yes");
        throw std::runtime_error{"no"};
    });
    inFiber([&] {
        EXPECT_EQ(dispatch("GET", "/nowhere"), Outcome::Answered);
        EXPECT_THAT(sink.calls, ElementsAre("begin 404 length=10", "write not found\n", "end"));
        EXPECT_EQ(dispatch("DELETE", "/"), Outcome::Answered);
        EXPECT_THAT(sink.calls, ElementsAre("begin 405 length=19", "write method not allowed\n", "end"));
        EXPECT_EQ(sink.headers, "Allow: GET, HEAD\r\n");
        EXPECT_EQ(dispatch("GET", "/throw"), Outcome::Answered);
        EXPECT_THAT(sink.calls, ElementsAre("begin 500 length=22", "write internal server error\n", "end"));
        EXPECT_EQ(sink.headers, "");
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("HTTP handler")));
}

TEST_F(HttpExchange, AHeadThatCannotBeEncodedGivesWayToA500) {
    sink.statusWithNoMemory = 200;
    inFiber([&] {
        for (const char* target : {"/", "/endless"}) {
            EXPECT_EQ(dispatch("GET", target), Outcome::Answered);
            EXPECT_THAT(sink.calls, ElementsAre("begin 500 length=22", "write internal server error\n", "end"));
        }
    });
}

TEST_F(HttpExchange, AResponseThatStopsHalfWayIsNeverEnded) {
    routes.get("/half", [](Request request, HttpResponse& response) {
        EXPECT_TRUE(response.write("ab"));
        if (request.query("throw")) throw std::runtime_error{"midway"};
        currentFiber().cancel();
        waitForEver();
    });
    inFiber([&] {
        EXPECT_EQ(dispatch("GET", "/half?throw"), Outcome::CutShort);
        EXPECT_THAT(sink.calls, ElementsAre("begin 200 streamed", "write ab"));
        EXPECT_THROW(dispatch("GET", "/half"), Cancelled);
        EXPECT_THAT(sink.calls, ElementsAre("begin 200 streamed", "write ab"));
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("midway")));
}

TEST_F(HttpExchange, ASinkThatHasFailedIsGivenNothingMore) {
    routes.get("/stubborn", [](Request, HttpResponse& response) {
        (void)response.write("ab"); // this handler ignores its errors
    });
    inFiber([&] {
        for (const char* target : {"/", "/stubborn"}) {
            for (const std::size_t count : {0U, 1U, 2U}) { // so that each of begin, write and end fails
                sink.callsThatSucceed = count;
                EXPECT_EQ(dispatch("GET", target), Outcome::Broken);
                EXPECT_EQ(sink.calls.size(), count + 1);
            }
        }
    });
}

TEST_F(HttpExchange, BoundsTheBodyWhateverTheSourceDoes) {
    const auto expectRefusal = [&](int status, MemorySource source, std::optional<std::uint64_t> length) {
        EXPECT_EQ(dispatch("POST", "/echo", source, length), Outcome::Refused);
        EXPECT_THAT(sink.calls.at(0),
                    testing::AllOf(StartsWith("begin " + std::to_string(status)), EndsWith("refusal")));
        EXPECT_EQ(budget.used, 0U);
        return source.calls();
    };
    inFiber([&] {
        EXPECT_EQ(expectRefusal(413, MemorySource{{"12345678901"}}, maxBodyBytes + 1), 0U);
        EXPECT_EQ(expectRefusal(413, MemorySource{{"123456", "78901", "2"}}, std::nullopt), 2U);
        EXPECT_EQ(expectRefusal(408, MemorySource{{"1"}, detail::Refusal{408, "late"}}, 2), 2U);
        budget.limit = 4;
        EXPECT_EQ(expectRefusal(503, MemorySource{{"12345"}}, 5), 0U);
        EXPECT_EQ(expectRefusal(503, MemorySource{{"123", "45", "6"}}, std::nullopt), 2U);
    });
}

TEST_F(HttpExchange, AClientThatLeavesDuringItsBodyGetsNoAnswer) {
    MemorySource source{{"1"}, detail::clientHasGone.error()};
    inFiber([&] { EXPECT_EQ(dispatch("POST", "/echo", source, 2), Outcome::Broken); });
    EXPECT_THAT(sink.calls, testing::IsEmpty());
    EXPECT_EQ(budget.used, 0U);
}

} // namespace
} // namespace pinwheel::test
