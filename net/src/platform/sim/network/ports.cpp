#include "platform/sim/network/ports.hpp"

#include <ranges>

namespace pinwheel::detail::sim {
namespace {

// Linux's usual `ip_local_port_range`.
constexpr unsigned firstEphemeralPort = 32768;
constexpr unsigned ephemeralPortCount = 28232;

} // namespace

bool Ports::Binding::covers(Ip destination) const noexcept {
    if (!ip.isAny()) return ip == destination;
    if (ip.version() == destination.version()) return true;
    return ip.version() == Ip::Version::V6 && !socket->settings.isIpv6Only;
}

Ports::Ports(Choices& choices) noexcept : cursor_{static_cast<unsigned>(choices.below(ephemeralPortCount))} {}

Result<Endpoint> Ports::bind(SimulatedSocket& socket, Endpoint wanted) {
    if (wanted.port == 0) wanted.port = PINWHEEL_TRY(findFreePort());
    const Binding added{wanted.ip, &socket};
    const auto [first, last] = bindings_.equal_range(wanted.port);
    for (const auto& [port, other] : std::ranges::subrange{first, last}) {
        const bool overlaps = other.covers(added.ip) || added.covers(other.ip);
        const bool bothShare = other.socket->settings.sharesPort && socket.settings.sharesPort;
        if (overlaps && !bothShare) return systemFailure(EADDRINUSE);
    }
    bindings_.emplace(wanted.port, added);
    return wanted;
}

void Ports::unbind(const SimulatedSocket& socket, std::uint16_t port) noexcept {
    const auto [first, last] = bindings_.equal_range(port);
    const auto found = std::find_if(first, last, [&](const auto& each) { return each.second.socket == &socket; });
    if (found != last) bindings_.erase(found);
}

Result<std::uint16_t> Ports::findFreePort() noexcept {
    for (unsigned attempt = 0; attempt < ephemeralPortCount; ++attempt) {
        ++cursor_;
        const auto port = static_cast<std::uint16_t>(firstEphemeralPort + cursor_ % ephemeralPortCount);
        if (!bindings_.contains(port)) return port;
    }
    return systemFailure(EADDRINUSE);
}

std::vector<SimulatedSocket*> Ports::findAllReceivers(Endpoint destination) const {
    std::vector<SimulatedSocket*> receivers;
    const auto [first, last] = bindings_.equal_range(destination.port);
    for (const auto& [port, binding] : std::ranges::subrange{first, last}) {
        if (binding.covers(destination.ip)) receivers.push_back(binding.socket);
    }
    return receivers;
}

SimulatedSocket* Ports::findReceiver(Endpoint destination, Endpoint sender) const {
    const std::vector<SimulatedSocket*> receivers = findAllReceivers(destination);
    if (receivers.empty()) return nullptr;
    return receivers[RandomBits::scramble(sender.port) % receivers.size()];
}

} // namespace pinwheel::detail::sim
