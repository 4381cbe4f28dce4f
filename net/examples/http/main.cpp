// pinwheel-http: a few routes, to measure against.

#include "background.hpp"
#include "compute.hpp"

#include <pinwheel/program.hpp>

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

/// Holds the shard for as long as the client asks, as a handler that computes would.
Result<void> burn(const HttpRequest& request, HttpResponse& response) {
    const std::string_view text = request.query("us").value_or("");
    unsigned microseconds = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), microseconds);
    if (error != std::errc{} || end != text.end() || microseconds > 100'000) {
        return response.setStatus(400).send("give ?us=N, with a whole number from 0 to 100000\n");
    }
    computeFor(std::chrono::microseconds{microseconds});
    return response.send("burnt " + std::to_string(microseconds) + " us\n");
}

HttpRouter routes() {
    return HttpRouter{}
        .get("/", checkedHandler(greet))
        .post("/echo", checkedHandler(echoBody))
        .get("/shard", checkedHandler(tellShard))
        .get("/burn", checkedHandler(burn));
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
    unsigned backgroundFibers = 0;
    const program::Flag backgroundFlag{
        "--background", "N",
        "Also run N fibers on each shard that compute without end, in a scheduling group of their own",
        [&](const std::string& value) { backgroundFibers = program::parseCount(value, 0, 10'000); }};
    const program::ServerProgram about{
        .name = "pinwheel-http",
        .description = "An HTTP server on every core.",
        .defaultAddress = "127.0.0.1:8080",
        .flags = tls.flags({backgroundFlag}),
    };
    return program::runServer(argc, argv, about, [&](const program::ServerSetup& setup) {
        const HttpOptions options{
            .tls = tls.load(), .server = setup.options, .maxBufferedBodyBytes = bodyBytesPerShard};
        const Fiber<void> reloader = program::reloadOnSighup(options.tls);
        const HttpServer server{setup.address, routes(), options};
        const std::optional<Sharded<Background>> background = startBackground(backgroundFibers);
        setup.serveUntilSignalled(server);
    });
}
