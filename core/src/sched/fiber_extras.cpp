#include "sched/fiber_extras.hpp"

#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/fiber_local.hpp>

#include <atomic>
#include <mutex>

namespace pinwheel {
namespace {

detail::FiberExtras& extrasOf(detail::FiberControl& fiber) {
    if (fiber.extras == nullptr) fiber.extras = new detail::FiberExtras; // freed by FiberPool::dispose
    return *fiber.extras;
}

} // namespace

detail::FiberName::FiberName(std::string name) : extras_{std::make_unique<FiberExtras>()} {
    extras_->setName(std::move(name));
}

detail::FiberName::~FiberName() = default;

const detail::Label& detail::FiberName::label() const noexcept { return extras_->label; }

void detail::FiberName::giveTo(FiberControl& fiber) noexcept { fiber.extras = extras_.release(); }

void FiberHandle::setName(std::string name) const {
    detail::FiberControl* fiber = find("FiberHandle::setName");
    if (fiber == nullptr) return;
    detail::FiberExtras& extras = extrasOf(*fiber);
    detail::Scheduler& scheduler = *detail::thisScheduler;
    const std::lock_guard lock{scheduler.liveStats().labels};
    extras.setName(std::move(name));
    fiber->label = &extras.label;
    if (fiber == scheduler.current()) scheduler.liveStats().setRunning(fiber->label);

    if (isInherited(fiber->activity)) return;
    if (fiber == scheduler.current()) {
        scheduler.setActivity(extras.label.activity());
    } else {
        fiber->activity = extras.label.activity();
    }
}

std::string FiberHandle::name() const {
    const detail::FiberControl* fiber = find("FiberHandle::name");
    return fiber != nullptr ? fiber->label->text() : "";
}

std::uint64_t detail::newFiberLocalKey() noexcept {
    static std::atomic<std::uint64_t> last = 0; // orders nothing
    return last.fetch_add(1, std::memory_order_relaxed);
}

void detail::destroyFiberLocals() noexcept {
    const FiberControl* fiber = thisScheduler->current();
    if (fiber->extras != nullptr) fiber->extras->destroyLocals();
}

void* detail::fiberLocal(std::uint64_t key, std::shared_ptr<void> (*make)()) {
    auto& locals = extrasOf(currentFiberFor("FiberLocal")).locals;
    for (const auto& [itsKey, value] : locals) {
        if (itsKey == key) return value.get();
    }
    std::shared_ptr<void> made = make(); // first, since the constructor may use another local
    locals.emplace_back(key, std::move(made));
    return locals.back().second.get();
}

} // namespace pinwheel
