#pragma once

#include <support/sockets.hpp>

#include <pinwheel/sim.hpp>

#include <source_location>

namespace pinwheel::test {

using Body = std::function<void(Simulation&)>;

/// Fails the test with the first seed in which `body` fails, or an EXPECT inside it does.
inline void expectAllPass(std::uint64_t seeds, const Body& body, const SimulationOptions& options = {}) {
    const auto checkedBody = [&](Simulation& sim) {
        body(sim);
        if (testing::Test::HasFailure()) sim.fail("an expectation does not hold");
    };
    const std::optional<SimulationResult> bad = explore({.seeds = seeds, .simulation = options}, checkedBody);
    if (bad) ADD_FAILURE() << bad->failure;
}

[[nodiscard]] inline std::string failureOf(const Body& body, const SimulationOptions& options = {}) {
    return simulate(options, body).failure;
}

/// Fails the run unless `holds`. Any simulated thread.
inline void check(Simulation& sim, bool holds, std::string_view what,
                  std::source_location where = std::source_location::current()) {
    if (!holds) sim.fail(std::string{what} + ", at line " + std::to_string(where.line()) + " of " + where.file_name());
}

/// From zero to `longest`, and most often far below it.
[[nodiscard]] inline Duration randomDelay(Simulation& sim, Duration longest) {
    const std::uint64_t limit = static_cast<std::uint64_t>(longest.count()) >> sim.random(6);
    return Duration{sim.random(limit + 1)};
}

[[nodiscard]] inline Address anyHost(std::uint16_t port) { return Address::parse(":" + std::to_string(port)).value(); }

/// A host whose one reactor runs `main`.
inline SimulatedHost reactorHost(Simulation& sim, const std::string& name, std::function<void()> main) {
    return sim.host(name, [main = std::move(main)] { Reactor{}.run(main); });
}

/// Tries until the server listens. Fibers only.
[[nodiscard]] inline TcpStream connectWhenListening(const Address& address) {
    for (;;) {
        Result<TcpStream> stream = TcpStream::connect(address);
        if (stream || stream.error() != std::errc::connection_refused) return std::move(stream).value();
        sleepFor(1ms);
    }
}

} // namespace pinwheel::test
