// Middleware, mounts, contexts and responses, over both versions.

#include "both_versions.hpp"

#include <files/fixture.hpp>

namespace pinwheel::test {
namespace {

struct HttpRoutes : BothVersions {
    HttpRoutes() { routes = {}; }

    /// Notes "NAME(" before the handler, and "STATUS/BYTES)" after it.
    [[nodiscard]] HttpRouter::Middleware tracing(const std::string& name) {
        return [this, name](Request, HttpResponse& response, HttpNext next) {
            trace += name + "(";
            next();
            trace += std::to_string(response.status()) + "/" + std::to_string(response.bytesSent()) + ")";
        };
    }
    [[nodiscard]] std::string traceOf(const std::string& method, const std::string& url, std::string_view body = "") {
        trace.clear();
        (void)call(method, url, body);
        return trace;
    }

    std::string trace;
};
PINWHEEL_OVER_BOTH_VERSIONS(HttpRoutes);

TEST_P(HttpRoutes, MiddlewareSurroundsEveryAnswerWithTheFirstAddedOutermost) {
    routes.use(tracing("a")).get("/", saying("root")).use(tracing("b"));
    routes.post("/small", saying("ok"), {.maxBodyBytes = 2});
    routes.get("/throw", [](Request, HttpResponse&) { throw std::runtime_error{"no"}; });
    serve([&] {
        EXPECT_EQ(traceOf("GET", "/"), "a(b(200/4)200/4)");
        EXPECT_EQ(traceOf("HEAD", "/"), "a(b(200/0)200/0)");
        EXPECT_EQ(traceOf("GET", "/nowhere"), "a(b(404/10)404/10)");
        EXPECT_EQ(traceOf("PUT", "/"), "a(b(405/19)405/19)");
        EXPECT_EQ(traceOf("POST", "/small", "abc"), "a(b(413/22)413/22)");
        EXPECT_EQ(traceOf("GET", "/throw"), "a(b(500/22)500/22)");
    });
    EXPECT_EQ(log.lines().size(), 1U);
}

TEST_P(HttpRoutes, MiddlewareCanReplaceTheServersOwnAnswers) {
    routes.use(checkedHandler([](Request, HttpResponse& response, HttpNext next) -> Result<void> {
        next();
        if (response.hasBegun() || response.status() < 400) return {};
        const int status = response.status();
        const auto rethrow = [&] { std::rethrow_exception(response.failure()); };
        return response.reset().setStatus(status + 1).send(response.failure() ? messageOf(rethrow) : "none");
    }));
    routes.get("/throw", [](Request, HttpResponse&) { throw std::runtime_error{"why"}; });
    serve([&] {
        EXPECT_EQ(get("/throw"), "501 why");
        EXPECT_EQ(get("/nowhere"), "405 none");
        EXPECT_EQ(fetchWith({"PUT", "/throw"}).header("Allow"), "");
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("why")));
}

TEST_P(HttpRoutes, MiddlewareCanReplaceTheAnswerToAFailedBodyWithAnything) {
    routes.use([](Request request, HttpResponse& response, HttpNext next) {
        next();
        response.reset().setStatus(303);
        if (request.query("write")) (void)response.write("pieces");
    });
    routes.post("/", saying("reached"), {.maxBodyBytes = 1});
    serve([&] {
        EXPECT_EQ(call("POST", "/", "abc"), "303 ");
        EXPECT_EQ(call("POST", "/?write", "abc"), "303 pieces");
    });
}

TEST_P(HttpRoutes, MiddlewareSeesThatAResponseIsCutShort) {
    routes.use([&](Request, HttpResponse& response, HttpNext next) {
        next();
        trace = response.isCutShort() ? "cut" : "sound";
    });
    routes.get("/abort", [](Request, HttpResponse& response) { response.abort(); });
    // What `bind` gives takes any further arguments, and is still no middleware.
    routes.post("/bound", checkedHandler(std::bind(echoInPieces, std::placeholders::_1, std::placeholders::_2)));
    serve([&] {
        EXPECT_EQ(traceOf("GET", "/abort"), "cut");
        EXPECT_EQ(traceOf("POST", "/bound"), "sound");
    });
}

TEST_P(HttpRoutes, TheServersOwnAnswersKeepTheHeadersOfMiddlewareAlone) {
    routes.use([](Request, HttpResponse& response, HttpNext next) {
        response.addHeader("Replaced", "1").addHeader("Before", "2").addHeader("Content-Type", "a/b");
        next();
        response.setHeader("After", "3");
    });
    routes.get("/", [](Request, HttpResponse& response) {
        response.setHeader("replaced", "4").addHeader("Handler", "5").setContentLength(99);
        throw std::runtime_error{"no"};
    });
    serve([&] {
        const HttpAnswer answer = fetch("/");
        EXPECT_EQ(answer.headerList(), "before=2;replaced=1;after=3;content-type=text/plain; charset=utf-8;");
        EXPECT_EQ(answer.summary(), "500 internal server error\n");
    });
}

TEST_P(HttpRoutes, AnExceptionOfMiddlewareCountsAsAHandlers) {
    routes.use(tracing("outer"));
    routes.use([](Request, HttpResponse&, HttpNext) { throw std::runtime_error{"inner"}; });
    serve([&] { EXPECT_EQ(traceOf("GET", "/"), "outer(500/22)"); });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("inner")));
}

TEST_P(HttpRoutes, AHandlerThatMiddlewareTimesOutNeverLooksWhole) {
    routes.use([](Request, HttpResponse&, HttpNext next) { (void)withTimeout(1ms, next); });
    routes.get("/{part}", [](Request request, HttpResponse& response) {
        if (request.param("part") != "none") (void)response.write("half");
        try {
            waitForEver();
        } catch (const Cancelled&) {
            if (request.param("part") != "returns") throw;
        }
    });
    serve([&] {
        EXPECT_EQ(get("/none"), "503 the request was cancelled\n");
        EXPECT_EQ(get("/body"), "200 cut");
        EXPECT_EQ(get("/returns"), "200 cut");
    });
}

TEST_P(HttpRoutes, MiddlewareThatReadsTheBodyKeepsItForTheHandler) {
    routes.use(checkedHandler([&](Request request, HttpResponse&, HttpNext next) -> Result<void> {
        trace = PINWHEEL_TRY(request.readAll(1min));
        next();
        return {};
    }));
    routes.post("/whole", [](Request request, HttpResponse& response) { return response.send(request.body()); });
    routes.post("/pieces", checkedHandler(echoInPieces), {.streamBody = true, .maxBodyBytes = 5});
    serve([&] {
        EXPECT_EQ(call("POST", "/whole", "abc"), "200 abc");
        EXPECT_EQ(call("POST", "/pieces", "defg"), "200 defg");
        EXPECT_EQ(trace, "defg");
        EXPECT_EQ(call("POST", "/pieces", "123456"), "413 the body is too large\n");
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_P(HttpRoutes, AHandlerNeverTakesAPartOfTheBodyForAllOfIt) {
    routes.use([](Request request, HttpResponse&, HttpNext next) {
        std::array<char, 1> first{};
        EXPECT_EQ(request.read(first), 1U);
        next();
    });
    routes.post("/", saying("reached"));
    serve([&] { EXPECT_EQ(call("POST", "/", "abc"), "500 internal server error\n"); });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("has taken a part")));
}

TEST(HttpRoutesDeathTest, TheBodyBeforeItIsReadIsMisuse) {
    const auto askTooSoon = [] {
        const auto handler = [](Request request, HttpResponse& response) { return response.send(request.body()); };
        inFiber([&] { (void)callRoutes(HttpRouter{}.get("/", handler, {.streamBody = true}), {.url = "/"}); });
    };
    EXPECT_DEATH(askTooSoon(), "HttpRequest::body was called before the body was read");
}

TEST_P(HttpRoutes, AContextBelongsToOneRequestAndEndsAfterTheMiddleware) {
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
    serve([&] {
        EXPECT_EQ(get("/?as=ann"), "200 ann2");
        EXPECT_EQ(trace, "a(200/4)~ann");
        EXPECT_EQ(get("/"), "200 nobody2");
    });
}

TEST_P(HttpRoutes, AMountOwnsItsPrefix) {
    HttpRouter admin;
    admin.use(tracing("admin")).get("/", saying("index"));
    admin.get("/users/{id}", [](Request request, HttpResponse& response) {
        return response.send(std::string{request.path()} + " " + std::string{request.param("id")});
    });
    routes.any("/{path...}", saying("outer")).mount("/admin/", admin).mount("/empty", {}).use(tracing("all"));
    admin.get("/late", saying("not copied"));
    serve([&] {
        EXPECT_EQ(get("/admin"), "200 index");
        EXPECT_EQ(get("/admin/"), "200 index");
        EXPECT_EQ(get("/%61dmin/users/7?a"), "200 /admin/users/7 7");
        EXPECT_EQ(traceOf("GET", "/admin/late"), "all(admin(404/10)404/10)");
        EXPECT_EQ(traceOf("DELETE", "/admin/users/7"), "all(admin(405/19)405/19)");
        EXPECT_EQ(traceOf("GET", "/administer"), "all(200/5)");
        EXPECT_EQ(get("/empty/a"), "404 not found\n");
    });
}

TEST_P(HttpRoutes, MountsNestWithParametersAndTheRootTakesWhatIsLeft) {
    const auto showParams = [](Request request, HttpResponse& response) {
        std::string text;
        for (const char* name : {"user", "key"})
            text.append(request.param(name)).append("|").append(request.rawParam(name)).append("|");
        return response.send(text);
    };
    routes.mount("/users/{user}", HttpRouter{}.mount("/files", HttpRouter{}.get("/{key...}", showParams)));
    routes.get("/api", saying("api")).mount("/", HttpRouter{}.any("/{path...}", saying("fallback")));
    serve([&] {
        EXPECT_EQ(get("/users/a%2Fb/files/c%2Fd/e%20f?g/h"), "200 a/b|a%2Fb|c/d/e f|c%2Fd/e%20f|");
        EXPECT_EQ(get("/users/a/files"), "200 a|a|||");
        EXPECT_EQ(get("/api"), "200 api");
        EXPECT_EQ(call("PUT", "/api"), "405 method not allowed\n");
        EXPECT_EQ(get("/other"), "200 fallback");
    });
}

TEST_P(HttpRoutes, RefusesWhatAMountWouldHide) {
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

TEST_P(HttpRoutes, AnyServesTheMethodsThatAreLeftAndAWrongMethodFallsBack) {
    routes.any("/a", saying("any")).get("/a", saying("get!"));
    routes.get("/b/text", saying("text"))
        .post("/b/{name}", saying("parameter"))
        .add("PUT", "/b/{rest...}", saying("rest"));
    serve([&] {
        EXPECT_EQ(get("/a"), "200 get!");
        EXPECT_EQ(fetchWith({"HEAD", "/a"}).header("Content-Length"), "4");
        EXPECT_EQ(call("PURGE", "/a"), "200 any");
        EXPECT_EQ(call("POST", "/b/text"), "200 parameter");
        EXPECT_EQ(call("PUT", "/b/text"), "200 rest");
        EXPECT_EQ(fetchWith({"DELETE", "/b/text"}).header("allow"), "GET, HEAD, POST, PUT");
    });
}

TEST_P(HttpRoutes, ARoutesGroupCoversItsMiddleware) {
    routes.use([&](Request, HttpResponse&, HttpNext next) {
        trace = currentGroup().name();
        next();
    });
    const auto tellGroup = [](Request, HttpResponse& response) { return response.send(currentGroup().name()); };
    routes.get("/report", tellGroup, {.group = SchedulingGroup{"reports", 10}}).get("/", tellGroup);
    serve([&] {
        EXPECT_EQ(get("/report"), "200 reports");
        EXPECT_EQ(trace, "reports");
        EXPECT_EQ(get("/"), "200 main");
    });
}

TEST_P(HttpRoutes, SetHeaderReplacesAndNoTextSplitsAHeader) {
    routes.get("/", [](Request, HttpResponse& response) {
        response.setStatus(500).addHeader("Gone", "1").reset();
        response.addHeader("A", "1").addHeader("AB", "A: 2").addHeader("a", "3").setHeader("A", "4");
        EXPECT_THROW(response.setHeader("A", "x\r\nForged: 1"), std::invalid_argument);
        EXPECT_THROW(response.setHeader("Content-Length", "1"), std::invalid_argument);
        EXPECT_TRUE(response.setHeader("Content-Type", "").send("x"));
        EXPECT_THROW(response.reset(), std::logic_error);
    });
    serve([&] { EXPECT_EQ(fetch("/").headerList(), "ab=A: 2;a=4;"); });
}

TEST_P(HttpRoutes, ABodyMustKeepToItsAnnouncedLength) {
    routes.get("/{text...}", checkedHandler([](Request request, HttpResponse& response) -> Result<void> {
                   response.setContentLength(3);
                   if (request.query("send")) return response.send(request.param("text"));
                   for (const char letter : request.param("text")) PINWHEEL_TRY(response.write({&letter, 1}));
                   return request.query("finish") ? response.finish() : Result<void>{};
               }));
    serve([&] {
        EXPECT_EQ(get("/abc"), "200 abc");
        EXPECT_EQ(fetchWith({"HEAD", "/"}).header("Content-Length"), "3");
        EXPECT_EQ(fetchWith({"HEAD", "/abc"}).header("Content-Length"), "3");
        EXPECT_EQ(get("/"), "200 cut");
        EXPECT_EQ(get("/ab"), "200 cut");
        EXPECT_EQ(get("/ab?finish"), "200 cut");
        EXPECT_EQ(fetch("/abcd").body, "abc");
        EXPECT_EQ(get("/ab?send"), "500 internal server error\n");
    });
    EXPECT_THAT(log.lines(),
                ElementsAre(HasSubstr("fewer bytes"), HasSubstr("fewer bytes"), HasSubstr("returned an error"),
                            HasSubstr("would pass the 3 bytes"), HasSubstr("given 2 bytes")));
}

TEST_P(HttpRoutes, SendFileGivesARangeAloneOrAsAPiece) {
    const Scratch scratch;
    const std::string bytes = noise(200 * kib);
    const File* served = nullptr;
    routes.get("/{length}", checkedHandler([&](Request request, HttpResponse& response) -> Result<void> {
                   if (request.query("piece")) PINWHEEL_TRY(response.write("<"));
                   return response.sendFile(*served, 1001, std::stoul(std::string{request.param("length")}));
               }));
    for (const bool direct : {false, true}) {
        serve([&] {
            const File file = scratch.fileWith(bytes, direct);
            served = &file;
            EXPECT_EQ(get("/150000"), "200 " + bytes.substr(1001, 150'000));
            EXPECT_EQ(get("/0"), "200 ");
            EXPECT_EQ(get("/5?piece"), "200 <" + bytes.substr(1001, 5));
            EXPECT_EQ(get("/999999"), "200 cut");
            const HttpAnswer head = fetchWith({"HEAD", "/7"});
            EXPECT_EQ(head.header("Content-Length"), "7");
            EXPECT_EQ(head.header("Content-Type"), "application/octet-stream");
        });
    }
    EXPECT_EQ(log.lines().size(), 2U);
}

} // namespace
} // namespace pinwheel::test
