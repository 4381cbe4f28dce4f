// Requests, bodies, timeouts, disconnects and drains, over real connections of both versions.

#include "both_versions.hpp"
#include "long_polls.hpp"

namespace pinwheel::test {
namespace {

using testing::Pair;

struct HttpBehaviour : BothVersions {
    HttpBehaviour() {
        routes.add("PUT", "/pieces", checkedHandler(echoInPieces), {.streamBody = true, .maxBodyBytes = 2'000'000});
    }

    [[nodiscard]] std::unique_ptr<HttpCall> beginExpecting(const std::string& method, const std::string& target,
                                                           std::uint64_t length) const {
        std::unique_ptr<HttpCall> begun = begin({method, target, {{"expect", "100-continue"}}, length});
        begun->awaitUntil([](const HttpAnswer& answer) { return answer.hasContinue; });
        return begun;
    }
    void waitForRoom(std::size_t exactly) const {
        const auto hasRoomFor = [&](std::size_t length) {
            return beginExpecting("POST", "/echo", length)->soFar().hasContinue;
        };
        waitUntil([&] { return hasRoomFor(exactly) && !hasRoomFor(exactly + 1); });
    }
};
PINWHEEL_OVER_BOTH_VERSIONS(HttpBehaviour);

TEST_P(HttpBehaviour, RoutesByMethodAndDecodedPath) {
    serve([&] {
        EXPECT_EQ(get("/users/a%2Fb+c?x&q+r=1%262+%e2%82%ac%&q+r=later"), "200 a/b+c|1&2 €%");
        EXPECT_EQ(get("/users/%6De"), "200 me");
        EXPECT_EQ(get("/files/a/b%20c/"), "200 a/b c/");
        EXPECT_EQ(get("/users/"), "404 not found\n");
        EXPECT_EQ(fetch("/echo").header("Allow"), "POST");
        EXPECT_EQ(get("/empty"), "204 ");
        EXPECT_EQ(call("OPTIONS", "*"), "200 ");
        EXPECT_EQ(get("/%00"), "400 the path has a zero byte\n");
        EXPECT_EQ(fetch("/", {{"expect", "more"}}).status, 417);
        EXPECT_THAT(fetch("/").header("Date"),
                    testing::MatchesRegex("[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} 2[0-9]{3} [0-9:]{8} GMT"));

        const HttpAnswer head = fetchWith({"HEAD", "/"});
        EXPECT_EQ(head.summary(), "200 ");
        EXPECT_EQ(head.header("Content-Length"), "4");
    });
}

TEST_P(HttpBehaviour, AHandlerSeesTheHostTheHeadersAndTheClient) {
    routes.get("/who", [](Request request, HttpResponse& response) {
        EXPECT_TRUE(request.isHttp11());
        EXPECT_FALSE(request.isSecure());
        EXPECT_THAT(request.peerAddress().toString(), StartsWith("127.0.0.1:"));
        return response.send(request.isHttp2() ? "2" : "1");
    });
    serve([&] {
        const HttpAnswer answer = fetch("/header", {{"x-is", "\xff\x80"}});
        EXPECT_EQ(answer.body, "h");
        EXPECT_EQ(answer.header("X-Was"), "\xff\x80");
        EXPECT_EQ(fetch("/who").body, std::to_string(GetParam()));
    });
}

TEST_P(HttpBehaviour, AHeadOrABodyPastItsLimitIsRefused) {
    const std::string large(400, 'x');
    serve(
        [&] {
            EXPECT_EQ(fetch("/", {{"a", large}}).status, 431);
            EXPECT_EQ(fetch("/" + large).status, 414);
            EXPECT_EQ(call("POST", "/echo", "12345"), "200 12345");
            EXPECT_EQ(call("POST", "/echo", "123456"), "413 the body is too large\n");
            EXPECT_EQ(fetchWith({"POST", "/echo", {}, std::nullopt}, "123456").status, 413);
        },
        {.maxHeaderBytes = 256, .maxBodyBytes = 5});
}

TEST_P(HttpBehaviour, BodiesShareOneTotalUntilTheirRequestsEndInAnyWay) {
    FiberHandle handler;
    routes.post("/hold", [&](Request, HttpResponse&) {
        handler = currentFiber();
        waitForEver();
    });
    routes.post("/throw", [](Request, HttpResponse&) { throw std::runtime_error{"no"}; });
    serve(
        [&] {
            std::unique_ptr<HttpCall> holder = begin({"POST", "/echo", {}, std::nullopt});
            EXPECT_TRUE(holder->write("12345"));
            waitForRoom(5);
            EXPECT_EQ(fetchWith({"POST", "/echo", {}, std::nullopt}, "123456").status, 503);
            holder.reset();
            waitForRoom(10);

            holder = begin({"POST", "/hold", {}, 3});
            EXPECT_TRUE(holder->write("123"));
            waitForRoom(7);
            handler.cancel();
            waitForRoom(10);

            EXPECT_EQ(fetchWith({"POST", "/throw"}, "123").status, 500);
            waitForRoom(10);
        },
        {.maxBufferedBodyBytes = 10});
}

TEST_P(HttpBehaviour, AHandlerReadsTheBodyAsItComes) {
    const std::string large = patterned(1'000'000);
    serve([&] {
        EXPECT_TRUE(call("PUT", "/pieces", large) == "200 " + large);
        EXPECT_EQ(fetchWith({"PUT", "/pieces", {}, std::nullopt}, "abc").summary(), "200 abc");
        EXPECT_EQ(call("PUT", "/pieces"), "200 ");
    });
}

TEST_P(HttpBehaviour, AClientCanSendOnlyAsFastAsTheHandlerReads) {
    routes.add("PUT", "/stuck", [](Request, HttpResponse&) { waitForEver(); },
               {.streamBody = true, .maxBodyBytes = UINT64_MAX});
    serve([&] {
        const std::unique_ptr<HttpCall> upload = begin({"PUT", "/stuck", {}, 5'000'000'000});
        const std::string piece(1'000'000, 'x');
        for (int pieces = 0; upload->write(piece, 50ms); ++pieces) ASSERT_LT(pieces, 100);
        server->stop(0s);
    });
}

TEST_P(HttpBehaviour, ContinueGoesOutAtTheFirstReadAndARefusalNeedsNoBody) {
    routes.add("PUT", "/no", [](Request, HttpResponse& response) { response.setStatus(403); }, {.streamBody = true});
    serve([&] {
        const std::unique_ptr<HttpCall> upload = beginExpecting("PUT", "/pieces", 2);
        EXPECT_TRUE(upload->write("ab"));
        EXPECT_TRUE(upload->awaitEnd().hasContinue);
        EXPECT_EQ(upload->awaitEnd().summary(), "200 ab");

        const auto refusalOf = [&](const std::string& target, std::uint64_t length) {
            const HttpAnswer answer = beginExpecting("PUT", target, length)->awaitEnd();
            EXPECT_FALSE(answer.hasContinue);
            return answer.status;
        };
        EXPECT_EQ(refusalOf("/no", 2), 403);
        EXPECT_EQ(refusalOf("/nowhere", 2), 404);
        EXPECT_EQ(refusalOf("/pieces", 2'000'001), 413);
    });
}

TEST_P(HttpBehaviour, ALateBodyGives408EvenIfItsHandlerIgnoresThat) {
    const auto careless = [](Request request, HttpResponse& response) { (void)echoInPieces(request, response); };
    routes.add("PUT", "/careless", careless, {.streamBody = true, .bodyTimeout = 5ms});
    routes.post("/whole", saying("reached"), {.bodyTimeout = 5ms});
    serve([&] {
        EXPECT_EQ(begin({"PUT", "/careless", {}, 2})->awaitEnd().status, 408);
        EXPECT_EQ(begin({"POST", "/whole", {}, 2})->awaitEnd().status, 408);
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_P(HttpBehaviour, AReadThatTimedOutCanBeRepeated) {
    const auto patient = [](Request request, HttpResponse& response) -> Result<void> {
        std::array<char, 1> byte{};
        EXPECT_EQ(errorOf(request.read(byte, 1ms)), std::errc::timed_out);
        PINWHEEL_TRY(response.write("ready"));
        PINWHEEL_TRY(request.read(byte)); // which flushes before it waits
        return response.write({byte.data(), 1});
    };
    routes.add("PUT", "/patient", checkedHandler(patient), {.streamBody = true});
    serve([&] {
        const std::unique_ptr<HttpCall> upload = begin({"PUT", "/patient", {}, 1});
        EXPECT_EQ(upload->awaitBody("ready").status, 200);
        EXPECT_TRUE(upload->write("!"));
        EXPECT_EQ(upload->awaitEnd().summary(), "200 ready!");
    });
}

TEST_P(HttpBehaviour, AWriterThatWaitsHoldsUpNoReader) {
    constexpr std::size_t size = 20'000'000;
    const auto readBesideAWriter = [](Request request, HttpResponse& response) -> Result<void> {
        const auto writer = spawn([&] { return writeEndlessBody(response); });
        PINWHEEL_TRY(request.readAll());
        return {};
    };
    routes.add("PUT", "/duplex", readBesideAWriter, {.streamBody = true, .maxBodyBytes = size});
    serve(
        [&] {
            const std::unique_ptr<HttpCall> upload = begin({"PUT", "/duplex", {}, size});
            upload->awaitHead();
            sleepFor(100ms); // for the writer to fill the buffers
            const std::string piece(size / 100, 'x');
            for (int i = 0; i < 100; ++i) EXPECT_TRUE(upload->write(piece));
        },
        {.writeTimeout = Duration::max()});
}

TEST_P(HttpBehaviour, ARoutesWriteTimeoutIsItsAlone) {
    std::error_code error;
    routes.get("/hasty", [&](Request, HttpResponse& response) { error = writeEndlessBody(response).error(); },
               {.writeTimeout = 10ms});
    const std::string large(20'000'000, 'x');
    routes.get("/patient", saying(large), {.writeTimeout = Duration::max()});
    serve(
        [&] {
            const std::unique_ptr<HttpCall> neverReads = begin({.target = "/hasty"});
            waitUntil([&] { return error == std::errc::timed_out; });
        },
        {.writeTimeout = Duration::max()});
    serve(
        [&] {
            const std::unique_ptr<HttpCall> slow = begin({.target = "/patient"});
            sleepFor(20ms);
            EXPECT_TRUE(slow->awaitEnd().body == large);
        },
        {.writeTimeout = 1ms});
}

TEST_P(HttpBehaviour, FinishAndAbortReachTheClientWhileTheHandlerGoesOn) {
    Semaphore mayReturn{0};
    routes.get("/then/{how}", endingThenWaitingFor(mayReturn));
    serve([&] {
        EXPECT_EQ(get("/then/finish"), "200 part");
        for (const char* target : {"/then/abort", "/then/abort?length"}) {
            const HttpAnswer answer = fetch(target);
            EXPECT_EQ(answer.summary(), "200 cut");
            EXPECT_EQ(answer.body, "part");
        }
        EXPECT_EQ(get("/then/abort?nothing"), "0 cut");
        mayReturn.release(4);
    });
}

TEST_P(HttpBehaviour, TrailersFollowTheBody) {
    routes.get("/whole", [](Request, HttpResponse& response) { return response.addTrailer("Sum", " 1 ").send("ab"); });
    routes.get("/none", [](Request, HttpResponse& response) { response.addTrailer("Sum", "0"); });
    routes.get("/late", [](Request, HttpResponse& response) {
        EXPECT_THROW(response.addTrailer("a", "x\r\nForged: 1"), std::invalid_argument);
        (void)response.write("ab"); // HEAD wants no body
        EXPECT_TRUE(response.flush());
        EXPECT_TRUE(response.addTrailer("a", "1").addTrailer("a", "2").finish());
        EXPECT_THROW(response.addTrailer("a", "3"), std::logic_error);
    });
    routes.get("/throw", [](Request, HttpResponse& response) {
        response.addTrailer("Sum", "1");
        throw std::runtime_error{"no"};
    });
    serve([&] {
        EXPECT_EQ(get("/whole"), "200 ab");
        EXPECT_THAT(fetch("/whole").trailers, ElementsAre(Pair("sum", "1")));
        EXPECT_THAT(fetch("/none").trailers, ElementsAre(Pair("sum", "0")));
        EXPECT_THAT(fetch("/late").trailers, ElementsAre(Pair("a", "1"), Pair("a", "2")));
        EXPECT_THAT(fetchWith({"HEAD", "/late"}).trailers, ElementsAre());
        EXPECT_THAT(fetch("/throw").trailers, ElementsAre());
    });
}

TEST_P(HttpBehaviour, LongPollsEndWhenTheirClientsLeave) {
    constexpr int count = 200;
    LongPolls longPolls{routes};
    serve([&] {
        std::vector<std::unique_ptr<HttpCall>> polls;
        for (int i = 0; i < count; ++i) polls.push_back(begin({.target = LongPolls::targetOf(i)}));
        longPolls.awaitAllWaiting(count);
        polls.clear();
        waitUntil([&] { return server->connections()[0] == 0; });
    });
    longPolls.expectAllEnded(count);
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_P(HttpBehaviour, AClientThatLeavesWithItsAnswerCancelsNoWorkThatFollows) {
    int audits = 0;
    const auto answerAndAudit = [&](Request request, HttpResponse& response) {
        EXPECT_TRUE(response.send("done"));
        if (request.query("finish")) {
            EXPECT_TRUE(response.finish());
            request.disconnected().wait().value();
        }
        sleepFor(20ms);
        ++audits;
    };
    routes.get("/audit", answerAndAudit, {.cancelOnDisconnect = true});
    serve([&] {
        EXPECT_EQ(get("/audit"), "200 done");
        EXPECT_EQ(get("/audit?finish"), "200 done");
        waitUntil([&] { return server->connections()[0] == 0; });
    });
    EXPECT_EQ(audits, 2);
}

TEST_P(HttpBehaviour, ADrainFinishesWhatHasBegunAndAnEndlessResponseEndsCleanly) {
    routes.get("/events", checkedHandler([](Request request, HttpResponse& response) -> Result<void> {
                   EXPECT_FALSE(request.draining());
                   PINWHEEL_TRY(response.flush());
                   PINWHEEL_TRY(request.draining().wait());
                   return response.write("bye");
               }));
    serve([&] {
        std::unique_ptr<HttpCall> events = begin({.target = "/events"});
        events->awaitHead();
        std::unique_ptr<HttpCall> upload = beginExpecting("POST", "/echo", 2);
        Fiber<void> stopping = spawn([&] { server->stop(); });
        EXPECT_EQ(events->awaitEnd().summary(), "200 bye");
        EXPECT_TRUE(upload->write("ok"));
        EXPECT_EQ(upload->awaitEnd().summary(), "200 ok");
        events.reset();
        upload.reset();
        stopping.join();
    });
}

TEST_P(HttpBehaviour, TheEndOfADrainCancelsAHandlerAndItsResponseDoesNotLookWhole) {
    routes.get("/stuck", [](Request, HttpResponse& response) {
        EXPECT_TRUE(response.write("part") && response.flush());
        waitForEver();
    });
    serve([&] {
        const std::unique_ptr<HttpCall> stuck = begin({.target = "/stuck"});
        stuck->awaitBody("part");
        server->stop(0s);
        EXPECT_EQ(stuck->awaitEnd().summary(), "200 cut");
    });
}

using HttpBehaviourDeathTest = HttpBehaviour;
PINWHEEL_OVER_BOTH_VERSIONS(HttpBehaviourDeathTest);

TEST_P(HttpBehaviourDeathTest, AHandlerThatWaitsForItsServersStopIsMisuse) {
    routes.get("/stop", [&](Request, HttpResponse&) { server->stop(); });
    EXPECT_DEATH(serve([&] { (void)get("/stop"); }), "would wait for the handler that called it");
}

} // namespace
} // namespace pinwheel::test
