#include <pinwheel/core/detail/diag/thread_checker.hpp>

#include <pinwheel/core/detail/diag/misuse.hpp>

#include <mutex>
#include <set>

namespace pinwheel::detail {
namespace {

struct ReactorRegistry {
    std::mutex mutex;
    std::uint64_t lastSerial = 0;
    std::set<ReactorSerial> living;
};

ReactorRegistry& reactorRegistry() {
    static auto* const instance = new ReactorRegistry; // a static object may ask during exit, so it is never destroyed
    return *instance;
}

} // namespace

thread_local constinit ReactorSerial thisReactorSerial = ReactorSerial::None;

ReactorSerial registerReactor() {
    ReactorRegistry& registry = reactorRegistry();
    const std::lock_guard lock{registry.mutex};
    ++registry.lastSerial;
    const ReactorSerial serial{registry.lastSerial};
    registry.living.insert(serial);
    return serial;
}

void unregisterReactor(ReactorSerial serial) noexcept {
    ReactorRegistry& registry = reactorRegistry();
    const std::lock_guard lock{registry.mutex};
    registry.living.erase(serial);
}

void refuseIfForeign(ReactorSerial owner, const char* what) noexcept {
    if (owner == ReactorSerial::None || owner == thisReactorSerial) return;
    ReactorRegistry& registry = reactorRegistry();
    const std::lock_guard lock{registry.mutex};
    if (registry.living.contains(owner)) misuse(what, "was used on an object that belongs to another shard");
}

} // namespace pinwheel::detail
