// How true activities are, and what a trace costs.

#include "support.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net.hpp>

#include <cmath>

namespace {

using namespace pinwheel;
using namespace std::chrono_literals;

/// A route that computes for a share of each period, and keeps the time by its own clock.
struct TimedRoute {
    std::string path;
    int percent;
    Duration computed{};

    void addTo(HttpRouter& routes, Duration period) {
        routes.get(path, [this, period](const HttpRequest&, HttpResponse&) {
            const Clock::time_point start = Clock::now();
            Clock::time_point end = start;
            while (end - start < period * percent / 100) end = Clock::now();
            computed += end - start;
        });
    }

    void requestEvery(Duration period, const Address& server) const {
        BufferedStream client{TcpStream::connect(server).value()};
        Timer timer = Timer::every(period);
        while (timer.receive()) {
            client.writeAll("GET " + path + " HTTP/1.1\r\nHost: h\r\n\r\n").value();
            benchmark::DoNotOptimize(client.readUntil("\r\n\r\n", 1000).value());
        }
    }

    /// How far the route's activity is from the truth, as a share of the window.
    [[nodiscard]] double errorIn(const Utilization& window) const {
        const std::vector<ReactorStats::Activity> activities = window.activities();
        const auto found = std::ranges::find(activities, "GET " + path, &ReactorStats::Activity::name);
        const double measured = found != activities.end() ? found->busyRatio() : 0;
        return std::abs(measured - std::chrono::duration<double>{computed}.count() / window.seconds());
    }
};

void yieldForEver() {
    for (;;) yield();
}

/// Two routes take 30% and 10% of each period. Reports the larger error as "share". The arguments are the period in
/// milliseconds, and how many fibers fill the rest of the time with yields.
void twoRoutes(benchmark::State& state) {
    const std::chrono::milliseconds period{state.range(0)};
    std::array timed{TimedRoute{"/heavy", 30}, TimedRoute{"/light", 10}};
    HttpRouter routes;
    for (TimedRoute& route : timed) route.addTo(routes, period);

    Runtime{{.shards = 1}}.run([&] {
        const HttpServer server{*Address::parse("127.0.0.1:0"), routes};
        Scope load;
        for (const TimedRoute& route : timed) load.spawn([&] { route.requestEvery(period, server.localAddress()); });
        for (long i = 0; i < state.range(1); ++i) load.spawn(yieldForEver);

        const Utilization before = theRuntime().utilization();
        while (state.KeepRunning()) sleepFor(bench::runLength);
        const Utilization window = theRuntime().utilization() - before;
        state.counters["share"] = std::max(timed[0].errorIn(window), timed[1].errorIn(window));
    });
}
BENCHMARK(twoRoutes)->Name("twoRoutes/pinwheel")->ArgsProduct({{1, 10}, {0, 2}})->UseRealTime();

Duration timeOfYields(int count) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < count; ++i) yield();
    return Clock::now() - start;
}

/// Reports, as "p50", the nanoseconds that tracing adds to two fibers' yields, for each event that it records.
void traceEvent(benchmark::State& state) {
    constexpr int yields = 400'000;
    constexpr std::size_t blocks = 1000;
    Reactor{}.run([&] {
        const Fiber<void> other = spawn(yieldForEver);
        std::vector<double> costs;
        while (state.KeepRunning()) {
            const auto track = std::make_shared<detail::TraceTrack>(std::make_shared<detail::TraceMemory>(blocks));
            const Duration plain = timeOfYields(yields);
            detail::setTrace(track);
            const Duration traced = timeOfYields(yields);
            detail::setTrace(nullptr);
            costs.push_back(static_cast<double>((traced - plain).count()) / static_cast<double>(track->size()));
        }
        std::ranges::sort(costs);
        state.counters["p50"] = costs[costs.size() / 2];
    });
}
BENCHMARK(traceEvent)->Name("traceEvent/pinwheel");

} // namespace
