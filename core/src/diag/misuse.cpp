#include <pinwheel/core/detail/diag/misuse.hpp>

#include "platform/linux/standard_error.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <fmt/format.h>

#include <array>
#include <cstdlib>

namespace pinwheel::detail {
namespace {

std::string whereThisThreadIs() {
    const std::array<char, 16> thread = thisThreadsName();
    const Label* running = thisScheduler != nullptr ? thisScheduler->liveStats().runningNow() : nullptr;
    return fmt::format("{}on thread \"{}\"", running != nullptr ? "in " + running->describe() + ", " : "",
                       thread.data());
}

} // namespace

void misuse(std::string_view what, std::string_view problem) noexcept {
    const std::string line = printable(fmt::format("pinwheel: {} {} ({})", what, problem, whereThisThreadIs())) + '\n';
    writeToStderr(line);
    std::abort();
}

void refuseOnThisThread(const char* what, const char* which) noexcept {
    misuse(what,
           fmt::format("was called on a thread that {}; a plug-in from dlopen sees the program's reactors only if "
                       "the program is linked with -rdynamic, or both use the shared libraries",
                       which));
}

void refuseWithoutReactor(const char* what) noexcept { refuseOnThisThread(what, "has no reactor"); }

void refuseToWait(const char* what) noexcept {
    if (thisScheduler == nullptr) refuseWithoutReactor(what);
    misuse(what, thisScheduler->current() != nullptr ? "may wait, but was called where the fiber must not switch"
                                                     : "may wait, but was called outside a fiber");
}

} // namespace pinwheel::detail
