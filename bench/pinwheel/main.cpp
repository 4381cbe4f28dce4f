#include "commands.hpp"

#include <stdexcept>

int main(int argc, char** argv) {
    using namespace pinwheel::program;
    return runProgram("pinwheel", "Measures and shows what pinned shards do with their cores.", argc, argv,
                      [](const Command& command) {
                          addIdleCommand(command);
                          addTopCommand(command);
                          addTopologyCommand(command);
                          command.action(
                              [] { throw std::invalid_argument{"give a subcommand, such as idle (see --help)"}; });
                      });
}
