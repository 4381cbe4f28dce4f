#pragma once

#include <pinwheel/shard/runtime.hpp>

#include <string>
#include <thread>

namespace pinwheel::cli {

/// Follows a run from its own thread, and wakes no shard. It keeps a line of progress on stderr if that is a terminal.
class Progress {
public:
    /// If `recording` is given, about `samples` windows are added to it, which may be read once this has gone.
    Progress(const Runtime& runtime, const std::string& title, Duration length, std::vector<Utilization>* recording,
             int samples);

private:
    std::jthread thread_;
};

} // namespace pinwheel::cli
