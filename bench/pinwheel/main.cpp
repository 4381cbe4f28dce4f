#include "commands.hpp"

#include <stdexcept>

using namespace pinwheel;

int main(int argc, char** argv) {
    const detail::ProgramInfo info{.name = "pinwheel",
                                   .description = "Measures and shows what pinned shards do with their cores."};
    return detail::runProgram(argc, argv, info, [](detail::Command& command) {
        cli::addIdleCommand(command);
        cli::addSweepCommand(command);
        cli::addTopCommand(command);
        cli::addTopologyCommand(command);
        cli::addTraceCommand(command);
        command.action([] { throw std::invalid_argument{"give a subcommand, such as idle (see --help)"}; });
    });
}
