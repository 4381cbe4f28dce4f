#pragma once

#include <pinwheel/net/detail/program/command_line.hpp>

namespace pinwheel::program {

// Each adds its subcommand to `pinwheel`.

void addIdleCommand(const Command& parent);
void addTopCommand(const Command& parent);
void addTopologyCommand(const Command& parent);

} // namespace pinwheel::program
