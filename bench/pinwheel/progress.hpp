#pragma once

#include <pinwheel/shard/runtime.hpp>

#include <string>
#include <thread>

namespace pinwheel::program {

/// While it lives, keeps a line of progress on stderr if that is a terminal. It has its own thread, and wakes no shard.
class Progress {
public:
    Progress(const Runtime& runtime, const std::string& title, Duration length);

private:
    std::jthread thread_;
};

} // namespace pinwheel::program
