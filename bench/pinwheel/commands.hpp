#pragma once

#include <pinwheel/net/detail/program/command_line.hpp>

namespace pinwheel::cli {

// Each function adds its subcommand to `pinwheel`.

void addIdleCommand(detail::Command& parent);
void addSweepCommand(detail::Command& parent);
void addTopCommand(detail::Command& parent);
void addTopologyCommand(detail::Command& parent);
void addTraceCommand(detail::Command& parent);

} // namespace pinwheel::cli
