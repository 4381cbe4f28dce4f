// pinwheel-http: a few routes, to measure against.

#include "background.hpp"
#include "compute.hpp"
#include "web_sockets.hpp"

#include <pinwheel/net/static_files.hpp>
#include <pinwheel/program.hpp>

#include <array>
#include <charconv>
#include <chrono>
#include <optional>
#include <string>

using namespace pinwheel;

namespace {

constexpr std::size_t bodyBytesPerShard = std::size_t{256} * 1024 * 1024;

Result<void> greet(const HttpRequest&, HttpResponse& response) { return response.send("Hello, World!"); }

Result<void> echoBody(const HttpRequest& request, HttpResponse& response) {
    return response.send(request.body(), "application/octet-stream");
}

Result<void> tellShard(const HttpRequest&, HttpResponse& response) {
    return response.send(std::to_string(thisShard()));
}

/// Empty unless the query has a whole number of that name.
std::optional<std::uint64_t> numberInQuery(const HttpRequest& request, std::string_view name) {
    const std::string_view text = request.query(name).value_or("");
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return number;
}

/// Takes a body of any size, and holds none of it.
Result<void> countBody(const HttpRequest& request, HttpResponse& response) {
    std::array<char, 16384> buffer;
    std::uint64_t total = 0;
    for (;;) {
        const std::size_t count = PINWHEEL_TRY(request.read(buffer));
        if (count == 0) return response.send(std::to_string(total));
        total += count;
    }
}

/// Sends as many bytes as the client asks for: the letters from a to z, again and again.
Result<void> sendBytes(const HttpRequest& request, HttpResponse& response) {
    static const std::string letters = [] {
        std::string repeated;
        while (repeated.size() < std::size_t{1024} * 1024) repeated += "abcdefghijklmnopqrstuvwxyz";
        return repeated;
    }();
    const std::optional<std::uint64_t> length = numberInQuery(request, "n");
    if (!length) return response.setStatus(400).send("give ?n=N, with a whole number of bytes\n");

    response.setHeader("Content-Type", "application/octet-stream").setContentLength(*length);
    for (std::uint64_t left = *length; left != 0;) {
        const std::string_view piece = std::string_view{letters}.substr(0, left);
        PINWHEEL_TRY(response.write(piece));
        left -= piece.size();
    }
    return {};
}

/// Holds the shard for as long as the client asks, as a handler that computes would.
Result<void> burn(const HttpRequest& request, HttpResponse& response) {
    const std::optional<std::uint64_t> microseconds = numberInQuery(request, "us");
    if (!microseconds || *microseconds > 100'000) {
        return response.setStatus(400).send("give ?us=N, with a whole number from 0 to 100000\n");
    }
    computeFor(std::chrono::microseconds{*microseconds});
    return response.send("burnt " + std::to_string(*microseconds) + " us\n");
}

HttpRouter routes() {
    return HttpRouter{}
        .get("/", checkedHandler(greet))
        .post("/echo", checkedHandler(echoBody))
        .add("PUT", "/count", checkedHandler(countBody), {.streamBody = true, .maxBodyBytes = UINT64_MAX})
        .get("/bytes", checkedHandler(sendBytes))
        .get("/shard", checkedHandler(tellShard))
        .get("/burn", checkedHandler(burn))
        .get("/ws", checkedHandler(echoMessages))
        .get("/ws/rooms/{name}", checkedHandler(Rooms{}));
}

std::optional<Sharded<Background>> startBackground(unsigned fibers) {
    if (fibers == 0) return std::nullopt;
    const SchedulingGroup group{"background", 20};
    const CounterMetric computed{theRuntime(), "background_computed_seconds_total",
                                 "Time that the fibers of --background have computed for, by their own clock."};
    return std::optional<Sharded<Background>>{std::in_place, group, fibers, computed};
}

} // namespace

int main(int argc, char** argv) {
    program::TlsFlags tls;
    std::optional<std::string> folder;
    const program::Flag filesFlag{"--files", "DIR", "Serve this folder at /files/",
                                  [&](const std::string& path) { folder = path; }};
    unsigned backgroundFibers = 0;
    const program::Flag backgroundFlag{
        "--background", "N",
        "Also run N fibers on each shard that compute without end, in a scheduling group of their own",
        [&](const std::string& value) { backgroundFibers = program::parseCount(value, 0, 10'000); }};
    bool http2 = false;
    const program::Flag http2Flag{"--http2", "Also speak HTTP/2, by ALPN or by prior knowledge", [&] { http2 = true; }};
    const program::ServerProgram about{
        .name = "pinwheel-http",
        .description = "An HTTP server on every core.",
        .defaultAddress = "127.0.0.1:8080",
        .flags = tls.flags({filesFlag, backgroundFlag, http2Flag}),
    };
    return program::runServer(argc, argv, about, [&](const program::ServerSetup& setup) {
        const HttpOptions options{
            .tls = tls.load(), .server = setup.options, .maxBufferedBodyBytes = bodyBytesPerShard, .http2 = http2};
        const Fiber<void> reloader = program::reloadOnSighup(options.tls);
        HttpRouter router = routes();
        if (folder) router.mount("/files", staticFiles(*folder));
        const HttpServer server{setup.address, router, options};
        const std::optional<Sharded<Background>> background = startBackground(backgroundFibers);
        setup.serveUntilSignalled(server);
    });
}
