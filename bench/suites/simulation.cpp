#include "support.hpp"

#include <pinwheel/sim.hpp>

#include <array>

namespace {

using namespace pinwheel;
using namespace std::chrono_literals;

/// Each of four shards calls all the others, is echoed over TCP, writes and syncs a file, and sleeps.
void smallTest(Simulation& /*sim*/) {
    Runtime{{.shards = 4}}.run([] {
        const auto echoOneByte = [](TcpStream stream) {
            std::array<char, 1> byte{};
            if (stream.read(byte) == 1U) stream.writeAll({byte.data(), 1}).value();
        };
        const TcpServer server{Address::parse("127.0.0.1:7").value(), echoOneByte};
        invokeOnAll([&] {
            invokeOnAll([] {});
            TcpStream client = TcpStream::connect(server.localAddress()).value();
            std::array<char, 1> reply{};
            client.writeAll("x").value();
            client.read(reply).value();

            const File file = File::open("/tmp/" + std::to_string(thisShard()), File::Mode::Truncate).value();
            file.writeAt(0, "record").value();
            file.sync().value();
            sleepFor(1s);
        });
    });
}

/// Its "rate" is in seeds a second.
void simulateSeeds(benchmark::State& state) {
    std::uint64_t seed = 0;
    while (state.KeepRunning()) {
        ++seed;
        const SimulationResult result = simulate({.seed = seed}, smallTest);
        if (!result.failure.empty()) state.SkipWithError(result.failure.c_str());
    }
    state.counters["rate"] = benchmark::Counter{static_cast<double>(seed), benchmark::Counter::kIsRate};
}
BENCHMARK(simulateSeeds)->Name("simulation/pinwheel")->UseRealTime();

} // namespace
