#include <pinwheel/core/detail/diag/misuse.hpp>

#include "platform/linux/standard_error.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <set>

namespace pinwheel::detail {
namespace {

struct Register {
    std::mutex mutex;
    std::uint64_t last = 0;
    std::set<ReactorSerial> living;
};

Register& reactors() {
    static auto* const instance = new Register; // never destroyed: a static object may be asking during exit
    return *instance;
}

std::string whereThisThreadIs() {
    const std::array<char, 16> thread = thisThreadsName();
    const Label* running = thisScheduler != nullptr ? thisScheduler->shown() : nullptr;
    return fmt::format("{}on thread \"{}\"", running != nullptr ? "in " + running->describe() + ", " : "",
                       thread.data());
}

} // namespace

thread_local constinit ReactorSerial thisReactorSerial = ReactorSerial::None;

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

ReactorSerial registerReactor() {
    const std::lock_guard lock{reactors().mutex};
    return *reactors().living.insert(ReactorSerial{++reactors().last}).first;
}

void unregisterReactor(ReactorSerial serial) noexcept {
    const std::lock_guard lock{reactors().mutex};
    reactors().living.erase(serial);
}

void refuseIfForeign(ReactorSerial owner, const char* what) noexcept {
    if (owner == ReactorSerial::None || owner == thisReactorSerial) return;
    const std::lock_guard lock{reactors().mutex};
    if (reactors().living.contains(owner)) misuse(what, "was used on an object that belongs to another shard");
}

} // namespace pinwheel::detail
