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
    ServerSetup setup{parseAddress(program.defaultAddress), {}};
    return runProgram(program.name, program.description, argc, argv, [&](const Command& command) {
        command.option("--listen", "ADDRESS", "Where to serve (default: " + program.defaultAddress + ")",
                       [&](const std::string& value) { setup.address = parseAddress(value); });
        if (program.addFlags) program.addFlags(command);
        addRuntimeFlags(command, options);
        command.action([&] {
            Runtime runtime{options};
            runtime.run([&] { program.serve(setup); });
        });
    });
}

} // namespace pinwheel::program
