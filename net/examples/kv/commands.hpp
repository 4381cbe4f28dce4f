#pragma once

#include "pipeline.hpp"

namespace kv {

/// Adds a command, whose words must last until the pipeline has run. False if the connection is to end after it.
[[nodiscard]] bool plan(Pipeline& pipeline, Words words);

} // namespace kv
