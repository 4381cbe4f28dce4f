#include <pinwheel/program.hpp>

#include <pinwheel/net/detail/program/runtime_flags.hpp>
#include <pinwheel/net/detail/program/values.hpp>

#include <pinwheel/core/detail/text.hpp>

#include <fmt/format.h>

#include <cstdio>

namespace pinwheel::program {

void ServerSetup::serveUntilSignalled(const TcpServer& server) const {
    Signals signals{SIGINT, SIGTERM};
    fmt::print("listening on {}\n", server.localAddress().toString());
    if (admin) fmt::print("admin on {}\n", admin->toString());
    (void)std::fflush(stdout);
    (void)signals.receive();
}

int runServer(int argc, char** argv, const ServerProgram& program) {
    RuntimeOptions options;
    std::optional<Address> adminAddress;
    ServerSetup setup{parseAddress(program.defaultAddress), {.drainTime = std::chrono::seconds{10}}};
    return runProgram(program.name, program.description, argc, argv, [&](const Command& command) {
        command.option("--listen", "ADDRESS", "Where to serve (default: " + program.defaultAddress + ")",
                       [&](const std::string& value) { setup.address = parseAddress(value); });
        command.option(
            "--admin", "ADDRESS", "Serve charts, /metrics, /stats and /fibers there; :PORT is loopback (default: off)",
            [&](const std::string& value) {
                adminAddress = parseAddress(detail::trimmed(value).starts_with(':') ? "localhost" + value : value);
            });
        command.option("--stall", "DURATION", "Report what holds a shard for this long; 0 for never (default: 250ms)",
                       [&](const std::string& value) { options.stalls.threshold = parseDuration(value); });
        command.flag("--stall-backtrace", "Add a backtrace to each such report",
                     [&] { options.stalls.backtraceSignal = SIGRTMIN; });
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
            std::optional<AdminServer> admin;
            if (adminAddress) setup.admin = admin.emplace(runtime, *adminAddress).localAddress();
            runtime.run([&] {
                currentFiber().setName("main");
                program.serve(setup);
            });
        });
    });
}

} // namespace pinwheel::program
