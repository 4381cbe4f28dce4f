#include "platform/sim/network/network.hpp"

#include "platform/resolver_error.hpp"
#include "platform/sim/network/tcp_connection.hpp"

#include <pinwheel/core/detail/text.hpp>

#include <netdb.h>

namespace pinwheel::detail::sim {

Network::Network(World& itsWorld, Duration maxDelay) noexcept : world{itsWorld}, conditions{choices, maxDelay} {}

NetworkStack& Network::stackOf(const Host& host) {
    if (!stacks_.contains(host.number)) stacks_.emplace(host.number, NetworkStack{Ports{choices}, Ports{choices}});
    return stacks_.at(host.number);
}

Result<Network::Route> Network::findRoute(Host& sender, Ip destination) const noexcept {
    const Ip::Version version = destination.version();
    if (destination.isAny()) destination = Ip::loopback(version);
    if (destination.isLoopback()) return Route{&sender, Ip::loopback(version), destination};

    const std::size_t number = destination.hostNumber();
    if (number >= world.hosts().size() || destination != Ip::ofHost(version, number)) return systemFailure(ENETUNREACH);
    return Route{&world.hosts()[number], Ip::ofHost(version, sender.number), destination};
}

Result<void> Network::checkIsLocal(const Host& host, Ip ip) noexcept {
    if (ip.isAny() || ip.isLoopback() || ip == Ip::ofHost(ip.version(), host.number)) return {};
    return systemFailure(EADDRNOTAVAIL);
}

Host* Network::findHost(std::string_view name) const noexcept {
    for (Host& host : world.hosts()) {
        if (equalsIgnoringCase(host.name, name)) return &host;
    }
    return nullptr;
}

Result<std::vector<Address>> Network::lookUp(std::string_view name, std::uint16_t port) const {
    if (name.ends_with('.')) name.remove_suffix(1);
    if (equalsIgnoringCase(name, "localhost")) {
        return std::vector{Ip::loopback(Ip::Version::V4).toAddress(AF_INET, port),
                           Ip::loopback(Ip::Version::V6).toAddress(AF_INET6, port)};
    }
    const Host* host = findHost(name);
    if (host == nullptr) return failure(resolverError(EAI_NONAME));
    return std::vector{Ip::ofHost(Ip::Version::V4, host->number).toAddress(AF_INET, port)};
}

bool Network::carries(const Host& sender, const Host& receiver) const noexcept {
    return receiver.hasPower && !cuts_.contains(pairOf(sender, receiver));
}

Duration Network::chooseDelay(const Host& sender, const Host& receiver) noexcept {
    const bool isLoopback = &sender == &receiver;
    return choices.delayUpTo(isLoopback ? conditions.longestDelay / 16 : conditions.longestDelay);
}

std::size_t Network::chooseLength(std::size_t whole) noexcept {
    return choices.happens(conditions.chanceOfShortTransfer) ? choices.partOf(whole) : whole;
}

void Network::partition(const Host& one, const Host& other) {
    cuts_.insert(pairOf(one, other));
    for (const std::shared_ptr<TcpConnection>& connection : allConnections()) connection->probeIfPeerMayBeGone();
}

void Network::heal(const Host& one, const Host& other) noexcept { cuts_.erase(pairOf(one, other)); }

void Network::powerWasLost(const Host& host) {
    for (const std::shared_ptr<TcpConnection>& connection : allConnections()) {
        if (&connection->host == &host) connection->vanish();
    }
}

std::uint64_t Network::adopt(std::shared_ptr<TcpConnection> connection) {
    ++lastConnection_;
    connections_.emplace(lastConnection_, std::move(connection));
    return lastConnection_;
}

std::vector<std::shared_ptr<TcpConnection>> Network::allConnections() const {
    std::vector<std::shared_ptr<TcpConnection>> all;
    all.reserve(connections_.size());
    for (const auto& [number, connection] : connections_) all.push_back(connection);
    return all;
}

} // namespace pinwheel::detail::sim
