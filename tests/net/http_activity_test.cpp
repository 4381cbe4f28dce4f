// A request's activity, and the figures of routes.

#include "both_versions.hpp"

#include <support/activities.hpp>

#include <pinwheel/net/http_client.hpp>

#include <set>

namespace pinwheel::test {
namespace {

using testing::Pair;

struct HttpActivity : BothVersions {
    HttpActivity() { shards = 2; }

    static Result<void> sayActivity(Request /*request*/, HttpResponse& response) {
        return response.send(submitTo(1, activityNow));
    }
    [[nodiscard]] static Utilization::Route statsOf(const Utilization& view, std::string_view name) {
        const std::vector<Utilization::Route> all = view.routes();
        const auto found = std::ranges::find(all, name, &Utilization::Route::name);
        return found != all.end() ? *found : Utilization::Route{};
    }
    [[nodiscard]] static Utilization::Route statsOf(std::string_view name) {
        return statsOf(theRuntime().utilization(), name);
    }
};
PINWHEEL_OVER_BOTH_VERSIONS(HttpActivity);

TEST_P(HttpActivity, IsTheMethodAndTheWholePattern) {
    HttpRouter inner;
    inner.get("/items/{id}", sayActivity).any("/{rest...}", sayActivity);
    routes.get("/what", sayActivity).mount("/v1/", inner).mount("/v2/{tenant}", HttpRouter{}.mount("/deep", inner));
    serve([&] {
        EXPECT_THAT(get("/what?secret=1"), EndsWith("200 GET /what"));
        EXPECT_THAT(get("/v1/items/7"), EndsWith("200 GET /v1/items/{id}"));
        EXPECT_THAT(get("/v1/a/b"), EndsWith("200 * /v1/{rest...}"));
        EXPECT_THAT(get("/v2/acme/deep/items/7"), EndsWith("200 GET /v2/{tenant}/deep/items/{id}"));
    });
}

TEST_P(HttpActivity, CoversMiddlewareAndChangesWithinAPipeline) {
    std::vector<std::string> seen;
    routes.use([&](Request, HttpResponse&, HttpNext next) {
        seen.push_back(activityNow());
        next();
    });
    serve([&] {
        const std::string others = "GET /users/1 HTTP/1.1\r\nHost: h\r\n\r\nGET /none HTTP/1.1\r\nHost: h\r\n\r\n";
        EXPECT_THAT(ask(rootRequest + others + rootRequest), EndsWith("root"));
        EXPECT_EQ(get("/users/me"), "200 me");
    });
    EXPECT_THAT(seen, ElementsAre("GET /", "GET /users/{id}", "no route", "GET /", "GET /users/me"));
}

TEST_P(HttpActivity, IsKeptByNoneOfTheLibrarysLongLivedFibers) {
    shards = 1;
    std::optional<HttpClient> client;
    routes.get("/first", [&](Request, HttpResponse&) {
        client.emplace();
        EXPECT_TRUE(client->get("http://" + server->localAddress().toString() + "/"));
    });
    onShards(1, [&] {
        const ActivityScope scope{"starting"};
        HttpServer made{loopback(), routes, {.http2 = true}};
        server = &made;
        EXPECT_THAT(get("/first"), StartsWith("200 "));
        settle();
        std::set<std::string> activities;
        for (const detail::FiberControl& fiber : detail::liveFibers()) activities.insert(nameOf(fiber.activity));
        activities.erase("connection"); // the pooled one, unless it has parked by now
        EXPECT_THAT(activities, ElementsAre("HTTP client pool", "acceptor", "starting"));
        client.reset();
    });
}

TEST_P(HttpActivity, RoutesCountEveryResponseByStatus) {
    routes.get("/status/{code}", [](Request request, HttpResponse& response) {
        response.setStatus(std::stoi(std::string{request.param("code")}));
    });
    serve([&] {
        std::string pipeline;
        for (int i = 0; i < 1000; ++i) pipeline += rootRequest;
        EXPECT_THAT(ask(pipeline), EndsWith("root"));
        const Utilization before = theRuntime().utilization();
        for (const char* code : {"201", "404", "404", "throws"}) (void)get(std::string{"/status/"} + code);
        for (const char* path : {"/none", "/other", "/echo", "/%00"}) (void)get(path);

        EXPECT_THAT(statsOf("GET /").responses, ElementsAre(Pair(200, 1000)));
        EXPECT_EQ(statsOf("GET /").latency.count(), 1000U);
        const Utilization window = theRuntime().utilization() - before;
        EXPECT_EQ(window.routes().size(), 2U);
        EXPECT_THAT(statsOf(window, "GET /status/{code}").responses,
                    ElementsAre(Pair(201, 1), Pair(404, 2), Pair(500, 1)));
        EXPECT_THAT(statsOf(window, "no route").responses, ElementsAre(Pair(400, 1), Pair(404, 2), Pair(405, 1)));
        EXPECT_THAT(toJson(window), HasSubstr(R"({"name":"no route","responses":{"400":1,"404":2,"405":1},"p50)"));
    });
}

TEST_P(HttpActivity, StatusesBeyondTheLimitAreStillCounted) {
    shards = 1;
    int status = 400;
    routes.get("/next", [&](Request, HttpResponse& response) { response.setStatus(status++); });
    serve([&] {
        for (int i = 0; i < 40; ++i) (void)get("/next");
        EXPECT_EQ(statsOf("GET /next").responses.size(), 32U);
        EXPECT_EQ(statsOf("GET /next").responses[0], 9U);
    });
}

TEST_P(HttpActivity, AClientThatHasGoneCountsAs499) {
    serve([&] {
        begin({.target = "/endless"})->awaitHead();
        waitUntil([] { return !statsOf("GET /endless").responses.empty(); });
        EXPECT_THAT(statsOf("GET /endless").responses, ElementsAre(Pair(499, 1)));
    });
}

TEST_P(HttpActivity, AResponseThatIsCutShortCountsAs500) {
    serve([&] {
        EXPECT_THAT(get("/pieces?fail"), StartsWith("200 "));
        EXPECT_THAT(statsOf("GET /pieces").responses, ElementsAre(Pair(500, 1)));
    });
}

TEST_P(HttpActivity, ACancelledRequestCountsAs500) {
    routes.get("/cancelled", [](Request, HttpResponse&) {
        currentFiber().cancel();
        sleepFor(1h);
    });
    serve([&] {
        EXPECT_EQ(get("/cancelled"), "0 cut");
        EXPECT_THAT(statsOf("GET /cancelled").responses, ElementsAre(Pair(500, 1)));
    });
}

TEST_P(HttpActivity, ARequestThatIsCancelledAfterItsResponseCountsAsThat) {
    routes.get("/cancelled", [](Request, HttpResponse& response) {
        response.send("whole").value();
        response.finish().value();
        currentFiber().cancel();
        sleepFor(1h);
    });
    serve([&] {
        EXPECT_THAT(get("/cancelled"), EndsWith("whole"));
        waitUntil([] { return !statsOf("GET /cancelled").responses.empty(); });
        EXPECT_THAT(statsOf("GET /cancelled").responses, ElementsAre(Pair(200, 1)));
    });
}

TEST_P(HttpActivity, LatencyHasTheHandlersWaitsAndNotTheClients) {
    routes.get("/slow", [](Request, HttpResponse&) { sleepFor(30ms); });
    serve([&] {
        TcpStream client = send("GET /slow HTTP/1.1\r\nHost: h\r\n\r\nGET / HTTP/1.1\r\n");
        waitUntil([] { return !statsOf("GET /slow").responses.empty(); });
        sleepFor(30ms);
        const Clock::time_point headIsWhole = Clock::now();
        client.writeAll("Host: h\r\n\r\n").value();
        EXPECT_THAT(answers(std::move(client)), EndsWith("root"));
        const Duration longest = Clock::now() - headIsWhole;

        EXPECT_GE(Duration{statsOf("GET /slow").latency.sumNanoseconds}, 29ms);
        EXPECT_LE(Duration{statsOf("GET /").latency.sumNanoseconds}, longest);
    });
}

} // namespace
} // namespace pinwheel::test
