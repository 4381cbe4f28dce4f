#pragma once

#include <pinwheel/core/detail/list.hpp>

namespace pinwheel::detail {

/// Fits the calling thread to run a reactor, and puts it back as it was afterwards.
class ThreadSetup : Pinned {
public:
    ThreadSetup() noexcept;
    ~ThreadSetup();

private:
    int timerSlack_;
};

} // namespace pinwheel::detail
