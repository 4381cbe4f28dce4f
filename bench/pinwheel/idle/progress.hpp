#pragma once

#include <pinwheel/shard/runtime.hpp>

#include <string>
#include <thread>
#include <vector>

namespace pinwheel::cli {

/// Follows a run from its own thread, and wakes no shard. If stderr is a terminal, it keeps a line of progress there.
class Progress {
public:
    /// If `recording` is given, about `samples` windows are added to it. Read them only once the Progress is destroyed.
    Progress(const Runtime& runtime, const std::string& title, Duration length, std::vector<Utilization>* recording,
             int samples);

private:
    std::jthread thread_;
};

} // namespace pinwheel::cli
