// A user's simulated test, which links only pinwheel::sim: a client must hear a server on another host.

#include <pinwheel/sim.hpp>

#include <iostream>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

void greetForEver() {
    Runtime{}.run([] {
        const auto greet = [](TcpStream stream) { return stream.writeAll("hello\n"); };
        const TcpServer server{Address::parse(":80").value(), checkedHandler(greet)};
        sleepUntil({});
    });
}

void hearTheGreeting(Simulation& sim) {
    sim.host("server", greetForEver);
    sim.sleepFor(1s);
    Reactor{}.run([&] {
        BufferedStream stream{TcpStream::connect("server:80").value()};
        if (stream.readUntil("\n", 10).value() != "hello") sim.fail("the greeting is wrong");
    });
}

} // namespace

int main() {
    const std::optional<SimulationResult> bad = explore({.seeds = 10}, hearTheGreeting);
    if (bad) std::cerr << bad->failure << '\n';
    return bad ? 1 : 0;
}
