#include "platform/linux/thread_setup.hpp"

#include <sys/prctl.h>

namespace pinwheel::detail {

ThreadSetup::ThreadSetup() noexcept : timerSlack_{prctl(PR_GET_TIMERSLACK)} {
    prctl(PR_SET_TIMERSLACK, 1UL); // by default the kernel lets each sleep run 50 us over
}

ThreadSetup::~ThreadSetup() {
    if (timerSlack_ > 0) prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(timerSlack_));
}

} // namespace pinwheel::detail
