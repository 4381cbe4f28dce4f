#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

namespace pinwheel::detail {

/// Fits the calling thread to run a reactor, and puts it back as it was afterwards.
class ThreadSetup : NonCopyable {
public:
    ThreadSetup() noexcept;
    ~ThreadSetup();

private:
    int timerSlack_;
};

} // namespace pinwheel::detail
