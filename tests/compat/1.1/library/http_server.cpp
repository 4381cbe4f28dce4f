// Middleware, mounts, streamed bodies, the new calls of a response, and static files.

#include "loopback.hpp"

#include <pinwheel/core/file_system.hpp>
#include <pinwheel/net/http_client.hpp>
#include <pinwheel/net/http_field.hpp>
#include <pinwheel/net/static_files.hpp>

#include <gtest/gtest.h>

#include <random>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

struct User {
    std::string name;
};

Result<void> inspect(const HttpRequest& request, HttpResponse& response) {
    EXPECT_TRUE(request.findContext<User>()->name == "me");
    EXPECT_TRUE(request.rawParam("key") == "a%2Fb");
    EXPECT_TRUE(request.contentLength() == 4U);
    EXPECT_FALSE(request.isHttp2() || request.isSecure() || request.peerIdentity());
    EXPECT_TRUE(request.serverName().empty() && request.offeredUpgrades().empty());
    const HttpRequest::Condition& gone = request.disconnected();
    EXPECT_FALSE(gone || request.draining().isReadable());
    EXPECT_TRUE(gone.wait(1ns).error() == std::errc::timed_out);

    const std::string_view whole = PINWHEEL_TRY(request.readAll(1min));
    std::array<char, 8> buffer{};
    EXPECT_TRUE(request.read(buffer, 1min).value() != 0);

    response.setHeader("X-Mine", "yes").setContentLength(whole.size()).addTrailer("X-After", "yes");
    PINWHEEL_TRY(response.write(whole));
    return response.finish();
}

void admit(const HttpRequest& request, HttpResponse& response, HttpNext next) {
    request.context<User>("me");
    next();
    EXPECT_TRUE(response.status() == 200 && response.bytesSent() == 4);
    EXPECT_TRUE(response.hasBegun());
    EXPECT_FALSE(response.isCutShort() || response.failure());
}

} // namespace

TEST(HttpRoutes, MiddlewareMountsAndOptions) {
    onTwoShards([] {
        const RouteOptions options{.streamBody = true,
                                   .maxBodyBytes = 100,
                                   .bodyTimeout = 1min,
                                   .writeTimeout = 1min,
                                   .cancelOnDisconnect = true,
                                   .group = SchedulingGroup::main(),
                                   .exemptFromShedding = true};
        HttpRouter inner;
        inner.use(HttpRouter::Middleware{admit});
        inner.add("PUT", "/{key}", checkedHandler(inspect), options);
        inner.get("/{key}", checkedHandler(inspect), options).post("/{key}", checkedHandler(inspect), options);
        inner.any("/{key}", checkedHandler(inspect), options);
        HttpRouter routes;
        routes.mount("/objects", inner);

        const HttpOptions serving{
            .maxBufferedBodyBytes = SIZE_MAX, .shedding = true, .http2 = true, .maxConcurrentStreams = 8};
        const HttpServer server{TcpListener::listen(anyPort()).value(), routes, serving};
        const std::string url = "http://" + server.localAddress().toString() + "/objects/a%2Fb";
        for (const char* method : {"PUT", "GET", "POST", "PATCH"})
            EXPECT_TRUE(HttpClient{}.send({.method = method, .url = url, .body = "body"})->readAll(9).value() ==
                        "body");
    });
}

TEST(HttpRoutes, ResetAndAbort) {
    Reactor{}.run([] {
        HttpRouter routes;
        routes.use(checkedHandler([](const HttpRequest&, HttpResponse& response, HttpNext next) -> Result<void> {
            next();
            if (response.status() != 404) return {};
            return response.reset().setStatus(410).send("gone");
        }));
        routes.get("/short", [](const HttpRequest&, HttpResponse& response) {
            response.flush().value();
            response.abort();
        });
        EXPECT_TRUE(callRoutes(routes, {.url = "/missing"}, 1min, HttpOptions{})->status() == 410);
        EXPECT_FALSE(callRoutes(std::move(routes), {.url = "/short"}).value().readAll(9));
    });
}

TEST(HttpRoutes, Files) {
    Reactor{}.run([] {
        const std::string name = "user-" + std::to_string(std::random_device{}()) + ".mine";
        const std::string path = testing::TempDir() + name;
        replaceFile(path, "abcd").value();

        const StaticFilesOptions options{.index = name,
                                         .cacheControl = "max-age=1",
                                         .contentTypes = {{"mine", "text/mine"}},
                                         .defaultContentType = "text/plain",
                                         .serveDotFiles = false};
        HttpRouter routes;
        routes.mount("/files", staticFiles(testing::TempDir(), options));
        routes.get("/part", [&](const HttpRequest&, HttpResponse& response) {
            response.sendFile(File::open(path).value(), 1, 2).value();
        });
        EXPECT_TRUE(callRoutes(routes, {.url = "/files/"})->header("content-type") == "text/mine");
        EXPECT_TRUE(callRoutes(routes, {.url = "/part"})->readAll(9).value() == "bc");
        removeFile(path).value();
    });
}
