// What a request costs among few routes, and among many.

#include "support.hpp"

#include <pinwheel/net.hpp>

#include <string>

namespace {

using namespace pinwheel;

/// All the paths have one length, so that only their number differs.
std::string resourcePath(long number) { return "/api/resource" + std::to_string(1'000'000 + number); }

/// An iteration is a pipeline of 64 requests for the route that was added last, so system calls count for little.
/// "bytes" is what each route takes, in the router and in the shard's copy of it.
void routed(benchmark::State& state) {
    constexpr int depth = 64;
    const bench::MemoryGrowth growth;
    HttpRouter routes;
    for (long number = 0; number < state.range(0); ++number) {
        routes.get(resourcePath(number) + "/{id}",
                   checkedHandler([](const HttpRequest&, HttpResponse& response) { return response.send("!"); }));
    }
    std::string requests;
    for (int i = 0; i < depth; ++i)
        requests += "GET " + resourcePath(state.range(0) - 1) + "/7 HTTP/1.1\r\nHost: h\r\n\r\n";

    Runtime{{.shards = 1}}.run([&] {
        const HttpServer server{*Address::parse("127.0.0.1:0"), routes};
        BufferedStream client{TcpStream::connect(server.localAddress()).value()};
        while (state.KeepRunning()) {
            client.writeAll(requests).value();
            for (int i = 0; i < depth; ++i) benchmark::DoNotOptimize(client.readUntil("!", 1000).value());
        }
        growth.reportFor(state.range(0), state);
    });
}
BENCHMARK(routed)->Name("routed/pinwheel")->Arg(10)->Arg(1000)->Arg(10'000)->Iterations(5000)->UseRealTime();

} // namespace
