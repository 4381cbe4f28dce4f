// What `callRoutes` does in place of a client and a connection.

#include "http_replies.hpp"

namespace pinwheel::test {
namespace {

struct CallRoutes : testing::Test {
    HttpRouter routes;
    CapturedLog log;
};

TEST_F(CallRoutes, GivesTheHeadAndTheBodyAndShowsOneThatIsCutShort) {
    routes.get("/", [](Request request, HttpResponse& response) {
        EXPECT_TRUE(response.setStatus(201).addHeader("A", "1").setContentLength(3).write(*request.query("text")) ||
                    request.method() == "HEAD");
    });
    inFiber([&] {
        EXPECT_EQ(summaryOf(callRoutes(routes, {.url = "/?text=abc"})), "201 abc");
        EXPECT_EQ(summaryOf(callRoutes(routes, {.url = "/?text=ab"})), "201 cut: " + endedTooSoon);
        const HttpReply head = callRoutes(routes, {.method = "HEAD", .url = "/?text"}).value();
        EXPECT_EQ(head.contentLength(), 3U);
        EXPECT_EQ(headersOf(head), "A=1;Content-Type=text/plain; charset=utf-8;");
    });
}

TEST_F(CallRoutes, MiddlewareCanRefuseWithNoByteOfTheBody) {
    routes.use([](Request, HttpResponse& response, HttpNext) { response.setStatus(401); });
    routes.post("/", saying("reached"));
    int calls = 0;
    inFiber([&] {
        HttpReply reply =
            callRoutes(routes, {.method = "POST", .url = "/", .body = sourceOf("abc", 3, &calls)}).value();
        EXPECT_FALSE(reply.uploadIsComplete());
        EXPECT_EQ(summaryOf(std::move(reply)), "401 ");
    });
    EXPECT_EQ(calls, 0);
}

TEST_F(CallRoutes, StreamsAnEndlessReplyAndEndsItsHandler) {
    bool hasEnded = false;
    routes.get("/", [&](Request request, HttpResponse& response) {
        const AtExit noteEnd{[&] { hasEnded = static_cast<bool>(request.disconnected()); }};
        return writeEndlessBody(response);
    });
    inFiber([&] {
        {
            HttpReply reply = callRoutes(HttpRouter{routes}, {.url = "/"}).value();
            EXPECT_EQ(reply.readAll(3'000'000).error(), HttpError::ReplyTooLarge);
            EXPECT_FALSE(hasEnded);
        }
        EXPECT_TRUE(hasEnded);
    });
}

TEST_F(CallRoutes, APieceOfAReplyStaysAsItIsWhileTheHandlerWritesOn) {
    const std::string large = patterned(5'000'000);
    routes.get("/", saying(large));
    inFiber([&] {
        HttpReply reply = callRoutes(routes, {.url = "/"}).value();
        std::string body;
        for (int i = 0; i < 3; ++i) {
            const std::string_view piece = reply.readPiece().value();
            settle();
            body += piece;
        }
        body += reply.readAll(SIZE_MAX).value();
        EXPECT_TRUE(body == large);
        EXPECT_EQ(reply.readPiece(), "");
    });
}

TEST_F(CallRoutes, TreatsASourceAsTheClientDoes) {
    const auto echoAtOnce = [](Request request, HttpResponse& response) -> Result<void> {
        std::array<char, 1000> buffer{};
        while (const std::size_t count = PINWHEEL_TRY(request.read(buffer))) {
            PINWHEEL_TRY(response.write({buffer.data(), count}));
            PINWHEEL_TRY(response.flush());
        }
        return {};
    };
    routes.post("/", checkedHandler(echoAtOnce), {.streamBody = true});
    const std::string large = patterned(300'000);
    const HttpBodySource throwing{
        .read = [](std::span<char>) -> Result<std::size_t> { throw std::runtime_error{"disk"}; }};
    inFiber([&] {
        EXPECT_TRUE(summaryOf(callRoutes(routes, {.method = "POST", .url = "/", .body = sourceOf(large)})) ==
                    "200 " + large);
        EXPECT_EQ(messageOf([&] { return callRoutes(routes, {.method = "POST", .url = "/", .body = throwing}); }),
                  "disk");
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(CallRoutes, ChecksTheRequestAndKeepsItsDeadline) {
    routes.get("/wait", [](Request, HttpResponse&) { waitForEver(); });
    routes.get("/abort", [](Request, HttpResponse& response) { response.abort(); });
    routes.post("/", checkedHandler(echoInPieces), {.streamBody = true});
    const std::string large = patterned(300'000);
    inSimulatedTime([&] {
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/wait"}, 1s)), std::errc::timed_out);
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/abort"})), Error::EndOfStream);
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/a b"})), HttpError::InvalidUrl);
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/", .headers = {{"A", "\n"}}})), HttpError::InvalidHeader);
        EXPECT_EQ(summaryOf(callRoutes(routes, {.url = "/%00"})), "400 the path has a zero byte\n");
        EXPECT_EQ(summaryOf(callRoutes(routes, {.method = "POST", .url = "/", .body = sourceOf(large)})),
                  "200 " + large);
        EXPECT_EQ(errorOf(callRoutes(routes, {.method = "POST", .url = "/", .body = sourceOf("ab", 3)})),
                  HttpError::InvalidBodySource);
        EXPECT_EQ(callRoutes(routes, {.method = "POST", .url = "/", .body = "abc"}, {}, {.maxBodyBytes = 2})->status(),
                  413);
    });
}

} // namespace
} // namespace pinwheel::test
