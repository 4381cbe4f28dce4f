#pragma once

#include <pinwheel/net/detail/program/command_line.hpp>

#include <pinwheel/shard/options.hpp>

namespace pinwheel::detail {

/// Adds the flags of every program that starts shards. `options` must outlive the parsing.
void addRuntimeFlags(Command& command, RuntimeOptions& options);

} // namespace pinwheel::detail
