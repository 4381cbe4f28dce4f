#include <pinwheel/core/reactor.hpp>

#include "loop/loop.hpp"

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
    if (detail::thisLoop != nullptr) {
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
    require(config.maxFibers > 0, "maxFibers", config.maxFibers, "at least 1");
    require(config.spinBeforeSleep.count() >= 0, "spinBeforeSleep", config.spinBeforeSleep, "zero or more");
    require(config.idlerInterval.count() >= 0, "idlerInterval", config.idlerInterval, "zero or more");
    require(config.cycleCounter.read != nullptr && config.cycleCounter.perSecond > 0, "cycleCounter", "incomplete",
            "a function and a positive rate");
    return config;
}

} // namespace

Reactor::Reactor(Config config) : loop_{new detail::Loop{*this, validated(std::move(config))}} {}

Reactor::~Reactor() {
    if (detail::isExitingFromInside()) return;
    if (loop("the destructor of Reactor").running()) detail::misuse("a Reactor", "was destroyed while it runs");
    loop_->finish();
    delete loop_;
}

detail::Loop& Reactor::loop(const char* what) const noexcept {
    if (loop_ != detail::thisLoop)
        detail::misuse(what, "was called on another thread than the one that made the reactor");
    return *loop_;
}

void Reactor::requireIdle() const noexcept {
    if (loop("Reactor::run").running()) detail::misuse("Reactor::run", "was called while the reactor runs");
}

void Reactor::run() {
    requireIdle();
    loop_->run();
}

void Reactor::shutdown() noexcept { loop("Reactor::shutdown").requestStop(); }

IdlerId Reactor::addCallback(IdleCallback callback, const detail::Label& label) {
    return loop("Reactor::registerIdleCallback").idlers().add(std::move(callback), label);
}

IdlerId Reactor::registerIdler(WaitableIdler& idler) { return loop("Reactor::registerIdler").idlers().add(idler); }

void Reactor::unregisterIdler(IdlerId id) noexcept { loop("Reactor::unregisterIdler").idlers().remove(id); }

ReactorHandle Reactor::handle() const { return ReactorHandle{loop_->inboxOrThrow()}; }

ReactorStats Reactor::reactorStats() const { return loop_->liveStats()->stats(); }

const Config& Reactor::config() const noexcept { return loop_->config(); }

Reactor& theReactor() noexcept { return detail::loopFor("theReactor").reactor(); }

void shutdown() noexcept { detail::loopFor("shutdown").requestStop(); }

Clock::time_point now() noexcept {
    return detail::thisScheduler != nullptr ? detail::thisScheduler->now() : detail::realNow();
}

} // namespace pinwheel
