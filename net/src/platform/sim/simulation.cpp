#include "platform/sim/run.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {
namespace {

using detail::sim::UsersCall;

void requireHostName(const std::string& name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    const bool isWellFormed =
        !name.empty() && name.find_first_not_of(allowed) == std::string::npos && !name.ends_with('.');
    if (isWellFormed && !Address::parse(name + ":1")) return;
    throw std::invalid_argument{
        fmt::format("{:?} cannot be a host's name; give one such as \"db-1\" or \"www.example.org\"", name)};
}

} // namespace

SimulatedHost Simulation::host(const std::string& name, std::function<void()> main) {
    requireHostName(name);
    if (!main) throw std::invalid_argument{fmt::format("the host {:?} has an empty function as its main", name)};
    const detail::sim::HostMain boxed = std::make_shared<std::function<void()>>(std::move(main));

    const UsersCall call{"Simulation::host"};
    if (run_.network.findHost(name) != nullptr || detail::equalsIgnoringCase(name, "localhost")) {
        throw std::invalid_argument{fmt::format("there is a host named {:?} already; give each its own name", name)};
    }
    detail::sim::Host& added = run_.world.addHost(name, boxed);
    if (call.callerIsKilled) run_.world.cutPower(added);
    return SimulatedHost{added};
}

SimulatedHost Simulation::bodyHost() const noexcept {
    const UsersCall call{"Simulation::bodyHost"};
    return SimulatedHost{run_.world.hosts().front()};
}

SimulatedThread Simulation::thread(std::move_only_function<void()> function) {
    if (!function) throw std::invalid_argument{"Simulation::thread was given an empty function"};
    const detail::sim::ThreadMain boxed = std::make_shared<std::move_only_function<void()>>(std::move(function));
    auto ended = std::make_shared<detail::sim::EndNotice>();
    const UsersCall call{"Simulation::thread"};
    run_.world.startThread(call.thread.process, boxed, ended);
    return SimulatedThread{std::move(ended)};
}

void Simulation::partition(SimulatedHost one, SimulatedHost other) {
    if (one == other)
        throw std::invalid_argument{fmt::format("the host {:?} cannot be cut off from itself", one.name())};
    const UsersCall call{"Simulation::partition"};
    if (call.callerIsKilled) return;
    call.log("{} is cut off from {}", one.name(), other.name());
    run_.network.partition(*one.host_, *other.host_);
}

void Simulation::heal(SimulatedHost one, SimulatedHost other) noexcept {
    const UsersCall call{"Simulation::heal"};
    if (call.callerIsKilled) return;
    call.log("{} can reach {} again", one.name(), other.name());
    run_.network.heal(*one.host_, *other.host_);
}

void Simulation::heal() noexcept {
    const UsersCall call{"Simulation::heal"};
    if (call.callerIsKilled) return;
    call.log("every partition ends");
    run_.network.healAll();
}

void Simulation::setFaults(const SimulatedFaults& faults) {
    const UsersCall call{"Simulation::setFaults"};
    if (call.callerIsKilled) return;
    run_.setFaults(faults);
}

void Simulation::sleepUntil(Deadline deadline) {
    if (detail::waitsAsFiber("Simulation::sleepFor")) {
        pinwheel::sleepUntil(deadline);
        return;
    }
    do {
        detail::throwIfThreadIsCancelled();
        const UsersCall call{"Simulation::sleepFor"};
        call.entry.kernel.block(call.thread, nullptr, deadline.when(), "sleep");
    } while (detail::realNow() < deadline.when());
    detail::throwIfThreadIsCancelled();
}

std::uint64_t Simulation::random() noexcept {
    const UsersCall call{"Simulation::random"};
    const std::uint64_t bits = run_.usersBits.next();
    call.entry.kernel.choices.record(bits);
    return bits;
}

std::uint64_t Simulation::random(std::uint64_t bound) {
    if (bound == 0) throw std::invalid_argument{"Simulation::random was given a bound of 0; it must be at least 1"};
    return random() % bound;
}

std::uint64_t Simulation::seed() const noexcept { return run_.seed; }

void Simulation::fail(const std::string& reason) {
    const UsersCall call{"Simulation::fail"};
    if (!call.callerIsKilled) run_.world.fail(fmt::format("{} failed the run: {}", call.thread.fullName(), reason));
}

void Simulation::log(std::string_view text) const {
    const UsersCall call{"Simulation::log"};
    call.log("{}: {}", call.thread.fullName(), text);
}

// ---- A thread

SimulatedThread::~SimulatedThread() {
    const CancelShield shield;
    (void)join(); // with a shield and no deadline it cannot fail
}

Result<void> SimulatedThread::join(Deadline deadline) const {
    if (!ended_) return {};
    return ended_->wait(deadline, "SimulatedThread::join");
}

} // namespace pinwheel
