#include "platform/signal_rules.hpp"
#include "platform/sim/run.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {
namespace {

using detail::sim::UsersCall;

std::shared_ptr<detail::sim::Process> latestProcessOf(const detail::sim::Host& host, const char* what) {
    const UsersCall call{what};
    return host.process;
}

} // namespace

const std::string& SimulatedHost::name() const noexcept { return host_->name; }

Address SimulatedHost::address(std::uint16_t port) const noexcept {
    using detail::sim::Ip;
    return Ip::ofHost(Ip::Version::V4, host_->number).toAddress(AF_INET, port);
}

bool SimulatedHost::running() const noexcept {
    const UsersCall call{"SimulatedHost::running"};
    return !host_->process->isKilled;
}

void SimulatedHost::crash() const {
    {
        const UsersCall call{"SimulatedHost::crash"};
        if (!call.callerIsKilled) call.run.world.cutPower(*host_);
    }
    (void)join(); // with no deadline it cannot fail
}

void SimulatedHost::restart() const {
    constexpr const char* what = "SimulatedHost::restart";
    const std::shared_ptr<detail::sim::Process> last = latestProcessOf(*host_, what);
    {
        const UsersCall call{what};
        if (!call.callerIsKilled) call.run.world.restart(*host_);
    }
    (void)last->ended.wait({}, what); // with no deadline it cannot fail
}

void SimulatedHost::signal(int number) const {
    if (!detail::isSignal(number)) throw std::invalid_argument{fmt::format("{} is not a signal", number)};
    const UsersCall call{"SimulatedHost::signal"};
    if (!call.callerIsKilled) call.run.world.sendSignal(*host_, number);
}

Result<void> SimulatedHost::join(Deadline deadline) const {
    constexpr const char* what = "SimulatedHost::join";
    return latestProcessOf(*host_, what)->ended.wait(deadline, what);
}

} // namespace pinwheel
