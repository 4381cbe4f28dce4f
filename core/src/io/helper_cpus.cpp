#include <pinwheel/core/helper_cpus.hpp>

#include "loop/reactor_state.hpp"

#include <pinwheel/core/detail/diag/logging.hpp>
#include <pinwheel/core/detail/platform/threads.hpp>

namespace pinwheel::detail {

OnHelperCpus::OnHelperCpus() : ownCpus_{thisThreadsCpus()}, process_{platform().processId()} {
    const Result<void> moved = confineThisThread(cpusForHelpers(thisReactor->config.helperCpus));
    if (!moved) throw std::system_error{moved.error(), "cannot run on the CPUs of Config::helperCpus"};
}

OnHelperCpus::~OnHelperCpus() {
    const bool inForkedChild = platform().processId() != process_;
    if (inForkedChild) return;
    const Result<void> back = confineThisThread(ownCpus_);
    if (!back) {
        logMadeMessage(LogLevel::Warning,
                       [&] { return "a reactor cannot return to its CPU: " + back.error().message(); });
    }
}

} // namespace pinwheel::detail
