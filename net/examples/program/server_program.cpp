#include "server_program.hpp"

#include "runtime_flags.hpp"
#include "values.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace pinwheel::program {

void serveUntilSignalled(const Address& address) {
    Signals signals{SIGINT, SIGTERM};
    fmt::print("listening on {}\n", address.toString());
    (void)std::fflush(stdout);
    (void)signals.receive();
}

int runServer(int argc, char** argv, const ServerProgram& program) {
    RuntimeOptions options;
    ServerSetup setup{parseAddress(program.defaultAddress), {.drainTime = std::chrono::seconds{10}}};
    return runProgram(program.name, program.description, argc, argv, [&](const Command& command) {
        command.option("--listen", "ADDRESS", "Where to serve (default: " + program.defaultAddress + ")",
                       [&](const std::string& value) { setup.address = parseAddress(value); });
        command.option("--balance", "POLICY", "fewest-connections (default), round-robin, reuseport or least-busy",
                       [&](const std::string& value) {
                           setup.options.balancing = static_cast<Balancing>(
                               parseChoice(value, {"fewest-connections", "round-robin", "reuseport", "least-busy"}));
                       });
        command.option(
            "--max-connections", "N", "Stop accepting while this many are open (default: no limit)",
            [&](const std::string& value) { setup.options.maxConnections = parseCount(value, 1, 1'000'000'000); });
        command.option("--drain", "DURATION", "How long requests in progress get after a signal (default: 10s)",
                       [&](const std::string& value) { setup.options.drainTime = parseDuration(value); });
        if (program.addFlags) program.addFlags(command);
        addRuntimeFlags(command, options);
        command.action([&] {
            Runtime runtime{options};
            runtime.run([&] { program.serve(setup); });
        });
    });
}

} // namespace pinwheel::program
