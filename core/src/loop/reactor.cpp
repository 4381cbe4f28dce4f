#include <pinwheel/core/reactor.hpp>

#include "loop/reactor_state.hpp"

#include <pinwheel/core/detail/platform/threads.hpp>

#include <fmt/chrono.h>

#include <stdexcept>

namespace pinwheel {
namespace {

template <typename T>
void require(bool valid, const char* setting, const T& value, const char* allowed) {
    if (!valid) throw std::invalid_argument{fmt::format("Config::{} is {}; it must be {}", setting, value, allowed)};
}

Config validated(Config config) {
    if (detail::thisReactor != nullptr) {
        throw std::logic_error{"this thread has a reactor already; use theReactor(), or another thread"};
    }
    if (detail::shadowStackIsOn()) {
        throw std::runtime_error{
            "fibers cannot run with a CET shadow stack; start the program with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK"};
    }
    require(config.stackSize >= 16U << 10U && config.stackSize <= 1U << 30U, "stackSize", config.stackSize,
            "from 16 KiB to 1 GiB");
    require(config.guardSize >= 4U << 10U && config.guardSize <= 1U << 30U, "guardSize", config.guardSize,
            "from 4 KiB to 1 GiB");
    require(config.offloadThreads > 0, "offloadThreads", config.offloadThreads, "at least 1");
    require(config.maxFileOperations >= 1 && config.maxFileOperations <= 4096, "maxFileOperations",
            config.maxFileOperations, "from 1 to 4096");
    require(config.maxFibers > 0, "maxFibers", config.maxFibers, "at least 1");
    require(config.spinBeforeSleep.count() >= 0, "spinBeforeSleep", config.spinBeforeSleep, "zero or more");
    require(config.idlerInterval.count() >= 0, "idlerInterval", config.idlerInterval, "zero or more");
    require(config.cycleCounter.read != nullptr && config.cycleCounter.perSecond > 0, "cycleCounter", "incomplete",
            "a function and a positive rate");
    return config;
}

/// Unwinds what was started and never run, and closes the inbox for good.
void finish(detail::ReactorState& reactor) noexcept {
    // What the other idlers refer to may be gone by now.
    reactor.idlers.removeAllBut({reactor.inbox.get(), reactor.files.idler()});
    for (;;) {
        reactor.loop.requestStop();
        reactor.loop.run();
        if (!reactor.inbox) return;
        const bool closed = reactor.inbox->closeIfEmpty(); // another thread may have posted a last wake-up
        if (closed) return;
    }
}

} // namespace

Reactor::Reactor(Config config) : state_{new detail::ReactorState{*this, validated(std::move(config))}} {}

Reactor::~Reactor() {
    if (detail::isExitingFromInside()) return;
    if (stateFor("the destructor of Reactor").loop.running())
        detail::misuse("a Reactor", "was destroyed while it runs");
    finish(*state_);
    delete state_;
}

detail::ReactorState& Reactor::stateFor(const char* what) const noexcept {
    if (state_ != detail::thisReactor) {
        detail::misuse(what, "was called on another thread than the one that made the reactor");
    }
    return *state_;
}

void Reactor::requireNotRunning() const noexcept {
    if (stateFor("Reactor::run").loop.running()) detail::misuse("Reactor::run", "was called while the reactor runs");
}

void Reactor::run() {
    requireNotRunning();
    state_->loop.run();
}

void Reactor::shutdown() noexcept { stateFor("Reactor::shutdown").loop.requestStop(); }

IdlerId Reactor::addCallback(IdleCallback callback, const detail::Label& label) {
    return stateFor("Reactor::registerIdleCallback").idlers.add(std::move(callback), label);
}

IdlerId Reactor::registerIdler(WaitableIdler& idler) { return stateFor("Reactor::registerIdler").idlers.add(idler); }

void Reactor::unregisterIdler(IdlerId id) noexcept { stateFor("Reactor::unregisterIdler").idlers.remove(id); }

ReactorHandle Reactor::handle() const { return ReactorHandle{state_->inboxOrThrow()}; }

ReactorStats Reactor::reactorStats() const { return state_->liveStats->snapshot(); }

std::vector<ReactorStats::Activity> Reactor::activityStats() const {
    return state_->liveStats->fullSnapshot().activities;
}

SchedulingGroupStats Reactor::groupStats(SchedulingGroup group) const {
    return state_->liveStats->groupSnapshot(idOf(group));
}

const Config& Reactor::config() const noexcept { return state_->config; }

Reactor& theReactor() noexcept { return detail::reactorFor("theReactor").owner; }

void shutdown() noexcept { detail::reactorFor("shutdown").loop.requestStop(); }

} // namespace pinwheel
