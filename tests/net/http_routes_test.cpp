// Middleware, mounts, contexts and responses, through callRoutes.

#include "http_replies.hpp"

#include <files/fixture.hpp>

namespace pinwheel::test {
namespace {

struct HttpRoutes : testing::Test {
    [[nodiscard]] std::string call(std::string_view method, std::string_view url, std::string_view body = "") const {
        return summaryOf(callRoutes(routes, {.method = method, .url = url, .body = body}));
    }
    [[nodiscard]] std::string get(std::string_view url) const { return call("GET", url); }

    /// Notes "NAME(" before the handler, and "STATUS/BYTES)" after it.
    [[nodiscard]] HttpRouter::Middleware tracing(const std::string& name) {
        return [this, name](Request, HttpResponse& response, HttpNext next) {
            trace += name + "(";
            next();
            trace += std::to_string(response.status()) + "/" + std::to_string(response.bytesSent()) + ")";
        };
    }
    [[nodiscard]] std::string traceOf(std::string_view method, std::string_view url, std::string_view body = "") {
        trace.clear();
        (void)call(method, url, body);
        return trace;
    }

    HttpRouter routes;
    std::string trace;
    CapturedLog log;
};

TEST_F(HttpRoutes, MiddlewareSurroundsEveryAnswerWithTheFirstAddedOutermost) {
    routes.use(tracing("a")).get("/", saying("root")).use(tracing("b"));
    routes.post("/small", saying("ok"), {.maxBodyBytes = 2});
    routes.get("/throw", [](Request, HttpResponse&) { throw std::runtime_error{"no"}; });
    inFiber([&] {
        EXPECT_EQ(traceOf("GET", "/"), "a(b(200/4)200/4)");
        EXPECT_EQ(traceOf("HEAD", "/"), "a(b(200/0)200/0)");
        EXPECT_EQ(traceOf("GET", "/nowhere"), "a(b(404/10)404/10)");
        EXPECT_EQ(traceOf("PUT", "/"), "a(b(405/19)405/19)");
        EXPECT_EQ(traceOf("POST", "/small", "abc"), "a(b(413/22)413/22)");
        EXPECT_EQ(traceOf("GET", "/throw"), "a(b(500/22)500/22)");
    });
    EXPECT_EQ(log.lines().size(), 1U);
}

TEST_F(HttpRoutes, MiddlewareCanRefuseWithNoByteOfTheBody) {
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

TEST_F(HttpRoutes, MiddlewareCanReplaceTheServersOwnAnswers) {
    routes.use(checkedHandler([](Request, HttpResponse& response, HttpNext next) -> Result<void> {
        next();
        if (response.hasBegun() || response.status() < 400) return {};
        const int status = response.status();
        const auto rethrow = [&] { std::rethrow_exception(response.failure()); };
        return response.reset().setStatus(status + 1).send(response.failure() ? messageOf(rethrow) : "none");
    }));
    routes.get("/throw", [](Request, HttpResponse&) { throw std::runtime_error{"why"}; });
    inFiber([&] {
        EXPECT_EQ(get("/throw"), "501 why");
        EXPECT_EQ(get("/nowhere"), "405 none");
        EXPECT_FALSE(callRoutes(routes, {.method = "PUT", .url = "/throw"})->header("Allow"));
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("why")));
}

TEST_F(HttpRoutes, MiddlewareCanReplaceTheAnswerToAFailedBodyWithAnything) {
    routes.use([](Request request, HttpResponse& response, HttpNext next) {
        next();
        response.reset().setStatus(303);
        if (request.query("write")) (void)response.write("pieces");
    });
    routes.post("/", saying("reached"), {.maxBodyBytes = 1});
    inFiber([&] {
        EXPECT_EQ(call("POST", "/", "abc"), "303 ");
        EXPECT_EQ(call("POST", "/?write", "abc"), "303 pieces");
    });
}

TEST_F(HttpRoutes, MiddlewareSeesThatAResponseIsCutShort) {
    routes.use([&](Request, HttpResponse& response, HttpNext next) {
        next();
        trace = response.isCutShort() ? "cut" : "sound";
    });
    routes.get("/abort", [](Request, HttpResponse& response) { response.abort(); });
    // What `bind` gives takes any further arguments, and is still no middleware.
    routes.post("/bound", checkedHandler(std::bind(echoInPieces, std::placeholders::_1, std::placeholders::_2)));
    inFiber([&] {
        EXPECT_EQ(traceOf("GET", "/abort"), "cut");
        EXPECT_EQ(traceOf("POST", "/bound"), "sound");
    });
}

TEST_F(HttpRoutes, TheServersOwnAnswersKeepTheHeadersOfMiddlewareAlone) {
    routes.use([](Request, HttpResponse& response, HttpNext next) {
        response.addHeader("Replaced", "1").addHeader("Before", "2").addHeader("Content-Type", "a/b");
        next();
        response.setHeader("After", "3");
    });
    routes.get("/", [](Request, HttpResponse& response) {
        response.setHeader("replaced", "4").addHeader("Handler", "5").setContentLength(99);
        throw std::runtime_error{"no"};
    });
    inFiber([&] {
        HttpReply reply = callRoutes(routes, {.url = "/"}).value();
        EXPECT_EQ(headersOf(reply), "Before=2;Replaced=1;After=3;Content-Type=text/plain; charset=utf-8;");
        EXPECT_EQ(summaryOf(std::move(reply)), "500 internal server error\n");
    });
}

TEST_F(HttpRoutes, AnExceptionOfMiddlewareCountsAsAHandlers) {
    routes.use(tracing("outer"));
    routes.use([](Request, HttpResponse&, HttpNext) { throw std::runtime_error{"inner"}; });
    inFiber([&] { EXPECT_EQ(traceOf("GET", "/"), "outer(500/22)"); });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("inner")));
}

TEST_F(HttpRoutes, AHandlerThatMiddlewareTimesOutNeverLooksWhole) {
    routes.use([](Request, HttpResponse&, HttpNext next) { (void)withTimeout(1s, next); });
    routes.get("/{part}", [](Request request, HttpResponse& response) {
        if (request.param("part") != "none") (void)response.write("half");
        try {
            waitForEver();
        } catch (const Cancelled&) {
            if (request.param("part") != "returns") throw;
        }
    });
    inSimulatedTime([&] {
        EXPECT_EQ(get("/none"), "503 the request was cancelled\n");
        EXPECT_EQ(get("/body"), "200 cut: " + endedTooSoon);
        EXPECT_EQ(get("/returns"), "200 cut: " + endedTooSoon);
    });
}

TEST_F(HttpRoutes, MiddlewareThatReadsTheBodyKeepsItForTheHandler) {
    routes.use(checkedHandler([&](Request request, HttpResponse&, HttpNext next) -> Result<void> {
        trace = PINWHEEL_TRY(request.readAll(1min));
        next();
        return {};
    }));
    routes.post("/whole", [](Request request, HttpResponse& response) { return response.send(request.body()); });
    routes.post("/pieces", checkedHandler(echoInPieces), {.streamBody = true, .maxBodyBytes = 5});
    inFiber([&] {
        EXPECT_EQ(call("POST", "/whole", "abc"), "200 abc");
        EXPECT_EQ(call("POST", "/pieces", "defg"), "200 defg");
        EXPECT_EQ(trace, "defg");
        EXPECT_EQ(call("POST", "/pieces", "123456"), "413 the body is too large\n");
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(HttpRoutes, AHandlerNeverTakesAPartOfTheBodyForAllOfIt) {
    routes.use([](Request request, HttpResponse&, HttpNext next) {
        std::array<char, 1> first{};
        EXPECT_EQ(request.read(first), 1U);
        next();
    });
    routes.post("/", saying("reached"));
    inFiber([&] { EXPECT_EQ(call("POST", "/", "abc"), "500 internal server error\n"); });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("has taken a part")));
}

TEST(HttpRoutesDeathTest, TheBodyBeforeItIsReadIsMisuse) {
    const auto askTooSoon = [] {
        const auto handler = [](Request request, HttpResponse& response) { return response.send(request.body()); };
        inFiber([&] { (void)callRoutes(HttpRouter{}.get("/", handler, {.streamBody = true}), {.url = "/"}); });
    };
    EXPECT_DEATH(askTooSoon(), "HttpRequest::body was called before the body was read");
}

TEST_F(HttpRoutes, AContextBelongsToOneRequestAndEndsAfterTheMiddleware) {
    struct User {
        std::string name;
        std::string* trace;
        ~User() { *trace += "~" + name; }
    };
    routes.use(tracing("a"));
    routes.use([&](Request request, HttpResponse&, HttpNext next) {
        if (request.query("as")) request.context<User>(std::string{*request.query("as")}, &trace);
        ++request.context<int>();
        ++request.context<int>();
        next();
    });
    routes.get("/", [](Request request, HttpResponse& response) {
        const User* user = request.findContext<const User>();
        return response.send((user != nullptr ? user->name : "nobody") + std::to_string(request.context<int>()));
    });
    inFiber([&] {
        EXPECT_EQ(get("/?as=ann"), "200 ann2");
        EXPECT_EQ(trace, "a(200/4)~ann");
        EXPECT_EQ(get("/"), "200 nobody2");
    });
}

TEST_F(HttpRoutes, AMountOwnsItsPrefix) {
    HttpRouter admin;
    admin.use(tracing("admin")).get("/", saying("index"));
    admin.get("/users/{id}", [](Request request, HttpResponse& response) {
        return response.send(std::string{request.path()} + " " + std::string{request.param("id")});
    });
    routes.any("/{path...}", saying("outer")).mount("/admin/", admin).mount("/empty", {}).use(tracing("all"));
    admin.get("/late", saying("not copied"));
    inFiber([&] {
        EXPECT_EQ(get("/admin"), "200 index");
        EXPECT_EQ(get("/admin/"), "200 index");
        EXPECT_EQ(get("/%61dmin/users/7?a"), "200 /admin/users/7 7");
        EXPECT_EQ(traceOf("GET", "/admin/late"), "all(admin(404/10)404/10)");
        EXPECT_EQ(traceOf("DELETE", "/admin/users/7"), "all(admin(405/19)405/19)");
        EXPECT_EQ(traceOf("GET", "/administer"), "all(200/5)");
        EXPECT_EQ(get("/empty/a"), "404 not found\n");
    });
}

TEST_F(HttpRoutes, MountsNestWithParametersAndTheRootTakesWhatIsLeft) {
    const auto showParams = [](Request request, HttpResponse& response) {
        std::string text;
        for (const char* name : {"user", "key"})
            text.append(request.param(name)).append("|").append(request.rawParam(name)).append("|");
        return response.send(text);
    };
    routes.mount("/users/{user}", HttpRouter{}.mount("/files", HttpRouter{}.get("/{key...}", showParams)));
    routes.get("/api", saying("api")).mount("/", HttpRouter{}.any("/{path...}", saying("fallback")));
    inFiber([&] {
        EXPECT_EQ(get("/users/a%2Fb/files/c%2Fd/e%20f?g/h"), "200 a/b|a%2Fb|c/d/e f|c%2Fd/e%20f|");
        EXPECT_EQ(get("/users/a/files"), "200 a|a|||");
        EXPECT_EQ(get("/api"), "200 api");
        EXPECT_EQ(call("PUT", "/api"), "405 method not allowed\n");
        EXPECT_EQ(get("/other"), "200 fallback");
    });
}

TEST_F(HttpRoutes, RefusesWhatAMountWouldHide) {
    routes.get("/a/b", saying("")).mount("/m", {}).mount("/", {});
    const auto refusalOf = [](const auto& change) { return messageOf<std::invalid_argument>(change); };
    EXPECT_THAT(refusalOf([&] { routes.mount("/a", {}); }), HasSubstr("would hide"));
    EXPECT_THAT(refusalOf([&] { routes.get("/m/x", saying("")); }), HasSubstr("prefix of a mount"));
    EXPECT_THAT(refusalOf([&] { routes.mount("/m/x", {}); }), HasSubstr("prefix of another"));
    EXPECT_THAT(refusalOf([&] { routes.mount("/", {}); }), HasSubstr("there already"));
    EXPECT_THAT(refusalOf([&] { routes.mount("/{rest...}", {}); }), HasSubstr("{name...}"));
    EXPECT_THAT(refusalOf([&] { routes.mount("x", {}); }), HasSubstr("beginning with /"));
    EXPECT_THAT(refusalOf([&] { routes.use(nullptr); }), HasSubstr("no middleware"));
    EXPECT_THAT(refusalOf([&] { routes.get("/t", saying(""), {.bodyTimeout = 0s}); }), HasSubstr("timeout"));
}

TEST_F(HttpRoutes, AnyServesTheMethodsThatAreLeftAndAWrongMethodFallsBack) {
    routes.any("/a", saying("any")).get("/a", saying("get!"));
    routes.get("/b/text", saying("text"))
        .post("/b/{name}", saying("parameter"))
        .add("PUT", "/b/{rest...}", saying("rest"));
    inFiber([&] {
        EXPECT_EQ(get("/a"), "200 get!");
        EXPECT_EQ(callRoutes(routes, {.method = "HEAD", .url = "/a"})->contentLength(), 4U);
        EXPECT_EQ(call("PURGE", "/a"), "200 any");
        EXPECT_EQ(call("POST", "/b/text"), "200 parameter");
        EXPECT_EQ(call("PUT", "/b/text"), "200 rest");
        EXPECT_EQ(callRoutes(routes, {.method = "DELETE", .url = "/b/text"})->header("allow"), "GET, HEAD, POST, PUT");
    });
}

TEST_F(HttpRoutes, ARoutesGroupCoversItsMiddleware) {
    routes.use([&](Request, HttpResponse&, HttpNext next) {
        trace = currentGroup().name();
        next();
    });
    const auto tellGroup = [](Request, HttpResponse& response) { return response.send(currentGroup().name()); };
    routes.get("/report", tellGroup, {.group = SchedulingGroup{"reports", 10}}).get("/", tellGroup);
    inFiber([&] {
        EXPECT_EQ(get("/report"), "200 reports");
        EXPECT_EQ(trace, "reports");
        EXPECT_EQ(get("/"), "200 main");
    });
}

TEST_F(HttpRoutes, SetHeaderReplacesAndNoTextSplitsAHeader) {
    routes.get("/", [](Request, HttpResponse& response) {
        response.setStatus(500).addHeader("Gone", "1").reset();
        response.addHeader("A", "1").addHeader("AB", "A: 2").addHeader("a", "3").setHeader("A", "4");
        EXPECT_THROW(response.setHeader("A", "x\r\nForged: 1"), std::invalid_argument);
        EXPECT_THROW(response.setHeader("Content-Length", "1"), std::invalid_argument);
        EXPECT_TRUE(response.setHeader("Content-Type", "").send("x"));
        EXPECT_THROW(response.reset(), std::logic_error);
    });
    inFiber([&] { EXPECT_EQ(headersOf(callRoutes(routes, {.url = "/"}).value()), "AB=A: 2;A=4;"); });
}

TEST_F(HttpRoutes, ABodyMustKeepToItsAnnouncedLength) {
    routes.get("/{text...}", checkedHandler([](Request request, HttpResponse& response) -> Result<void> {
                   response.setContentLength(3);
                   if (request.query("send")) return response.send(request.param("text"));
                   for (const char letter : request.param("text")) PINWHEEL_TRY(response.write({&letter, 1}));
                   return request.query("finish") ? response.finish() : Result<void>{};
               }));
    inFiber([&] {
        EXPECT_EQ(get("/abc"), "200 abc");
        EXPECT_EQ(callRoutes(routes, {.method = "HEAD", .url = "/"})->contentLength(), 3U);
        EXPECT_EQ(callRoutes(routes, {.method = "HEAD", .url = "/abc"})->contentLength(), 3U);
        EXPECT_EQ(get("/"), "200 cut: " + endedTooSoon);
        EXPECT_EQ(get("/ab"), "200 cut: " + endedTooSoon);
        EXPECT_EQ(get("/ab?finish"), "200 cut: " + endedTooSoon);
        EXPECT_EQ(get("/abcd"), "200 cut: " + endedTooSoon);
        EXPECT_EQ(get("/ab?send"), "500 internal server error\n");
    });
    EXPECT_THAT(log.lines(),
                ElementsAre(HasSubstr("fewer bytes"), HasSubstr("fewer bytes"), HasSubstr("returned an error"),
                            HasSubstr("would pass the 3 bytes"), HasSubstr("given 2 bytes")));
}

TEST_F(HttpRoutes, SendFileGivesARangeAloneOrAsAPiece) {
    const Scratch scratch;
    const std::string bytes = noise(200 * kib);
    for (const bool direct : {false, true}) {
        inFiber([&] {
            const File file = scratch.fileWith(bytes, direct);
            routes = HttpRouter{}.get(
                "/{length}", checkedHandler([&](Request request, HttpResponse& response) -> Result<void> {
                    if (request.query("piece")) PINWHEEL_TRY(response.write("<"));
                    return response.sendFile(file, 1001, std::stoul(std::string{request.param("length")}));
                }));
            EXPECT_EQ(get("/150000"), "200 " + bytes.substr(1001, 150'000));
            EXPECT_EQ(get("/0"), "200 ");
            EXPECT_EQ(get("/5?piece"), "200 <" + bytes.substr(1001, 5));
            EXPECT_EQ(get("/999999"), "200 cut: " + endedTooSoon);
            const HttpReply head = callRoutes(routes, {.method = "HEAD", .url = "/7"}).value();
            EXPECT_EQ(head.contentLength(), 7U);
            EXPECT_EQ(head.header("Content-Type"), "application/octet-stream");
        });
    }
    EXPECT_EQ(log.lines().size(), 2U);
}

TEST_F(HttpRoutes, CallRoutesStreamsAnEndlessReplyAndEndsItsHandler) {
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

TEST_F(HttpRoutes, APieceOfAReplyStaysAsItIsWhileTheHandlerWritesOn) {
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

TEST_F(HttpRoutes, CallRoutesTreatsASourceAsTheClientDoes) {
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

TEST_F(HttpRoutes, CallRoutesChecksTheRequestAndKeepsItsDeadline) {
    routes.get("/wait", [](Request, HttpResponse&) { waitForEver(); });
    routes.get("/abort", [](Request, HttpResponse& response) { response.abort(); });
    routes.post("/", checkedHandler(echoInPieces), {.streamBody = true});
    const std::string large = patterned(300'000);
    inSimulatedTime([&] {
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/wait"}, 1s)), std::errc::timed_out);
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/abort"})), Error::EndOfStream);
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/a b"})), HttpError::InvalidUrl);
        EXPECT_EQ(errorOf(callRoutes(routes, {.url = "/", .headers = {{"A", "\n"}}})), HttpError::InvalidHeader);
        EXPECT_EQ(get("/%00"), "400 the path has a zero byte\n");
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
