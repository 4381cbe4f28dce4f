#include "platform/sim/network/datagram_socket.hpp"

namespace pinwheel::detail::sim {
namespace {

/// Linux's usual `rmem_default`.
constexpr std::size_t usualReceiveBuffer = 212'992;

/// What a datagram takes of a receive buffer.
std::size_t loadOf(const DatagramSocket::Datagram& datagram) noexcept {
    constexpr std::size_t kernelsBookkeeping = 832;
    return datagram.bytes.size() + kernelsBookkeeping;
}

std::size_t longestDatagram(Ip::Version version) noexcept { return version == Ip::Version::V4 ? 65'507 : 65'527; }

} // namespace

Result<void> DatagramSocket::bind(const Address& address) {
    const Endpoint wanted = Endpoint::of(address);
    PINWHEEL_TRY(Network::checkIsLocal(host, wanted.ip));
    return bindTo(wanted);
}

Result<void> DatagramSocket::bindTo(Endpoint wanted) {
    local_ = PINWHEEL_TRY(network.stackOf(host).udpPorts.bind(*this, wanted));
    return {};
}

SimulatedSocket::Successor DatagramSocket::connect(const Address& address) {
    const std::vector<Network::Route> routes = PINWHEEL_TRY(routesTo(Ip::of(address)));
    if (local_.port == 0) PINWHEEL_TRY(bindTo({routes.front().source, 0}));
    peer_ = Endpoint{routes.front().destination, address.port()};
    return nullptr;
}

Result<void> DatagramSocket::sendTo(const Address& address, std::string bytes) {
    const Endpoint destination = PINWHEEL_TRY(destinationFor(address));
    const std::vector<Network::Route> routes = PINWHEEL_TRY(routesTo(destination.ip));
    if (bytes.size() > longestDatagram(destination.ip.version())) return systemFailure(EMSGSIZE);
    if (local_.ip.isLoopback() && routes.back().receiver != &host) return systemFailure(EINVAL);
    PINWHEEL_TRY(takeError());

    for (const Network::Route& route : routes) {
        const Endpoint sender{local_.ip.isAny() ? route.source : local_.ip, local_.port};
        const int copies = network.choices.happens(network.conditions.chanceOfDuplicateDatagram) ? 2 : 1;
        for (int copy = 0; copy < copies; ++copy) {
            transmit(*route.receiver, {route.destination, destination.port}, {sender, bytes});
        }
    }
    return {};
}

Result<Endpoint> DatagramSocket::destinationFor(const Address& address) const noexcept {
    if (address.family() == Address::Family::None) {
        if (!peer_) return systemFailure(EDESTADDRREQ);
        return *peer_;
    }
    const bool fits =
        address.family() == Address::Family::Ipv4 || (address.family() == Address::Family::Ipv6 && family == AF_INET6);
    if (!fits) return systemFailure(EAFNOSUPPORT);
    if (address.port() == 0) return systemFailure(EINVAL);
    return Endpoint::of(address);
}

Result<std::vector<Network::Route>> DatagramSocket::routesTo(Ip destination) const {
    if (!destination.isBroadcast()) return std::vector{PINWHEEL_TRY(network.findRoute(host, destination))};
    if (!settings.mayBroadcast) return systemFailure(EACCES);
    std::vector<Network::Route> routes;
    for (Host& receiver : network.world.hosts()) {
        routes.push_back({&receiver, Ip::ofHost(Ip::Version::V4, host.number), destination});
    }
    return routes;
}

void DatagramSocket::transmit(Host& receiver, Endpoint destination, Datagram datagram) {
    Clock::time_point arrival = network.timeline.now() + network.chooseDelay(host, receiver);
    if (&receiver == &host) {
        arrival = std::max(arrival, lastArrivalOnOwnHost_);
        lastArrivalOnOwnHost_ = arrival;
    }
    network.timeline.at(arrival, [self = shared_from_this(), &receiver, destination, sent = std::move(datagram)] {
        self->arrive(receiver, destination, sent);
    });
}

void DatagramSocket::arrive(Host& receiver, Endpoint destination, Datagram datagram) {
    if (!network.carries(host, receiver) || network.choices.happens(network.conditions.chanceOfLostDatagram)) {
        network.world.kernel.log("a datagram from {} to {} is lost", host.name, destination.toString());
        return;
    }
    Ports& ports = network.stackOf(receiver).udpPorts;
    if (destination.ip.isBroadcast()) {
        for (SimulatedSocket* each : ports.findAllReceivers(destination)) {
            auto& socket = static_cast<DatagramSocket&>(*each);
            if (socket.listensTo(datagram.sender)) socket.enqueue(datagram);
        }
        return;
    }
    auto* bound = static_cast<DatagramSocket*>(ports.findReceiver(destination, datagram.sender));
    if (bound != nullptr && bound->listensTo(datagram.sender)) {
        bound->enqueue(std::move(datagram));
    } else if (peer_ == destination) { // only a connected socket hears of the ICMP error
        network.timeline.after(network.chooseDelay(receiver, host), [self = shared_from_this()] {
            self->pendingError = ECONNREFUSED;
            self->raiseEdge();
        });
    }
}

void DatagramSocket::enqueue(Datagram datagram) {
    if (inputLoad_ >= settings.receiveBufferSize.value_or(usualReceiveBuffer)) {
        network.world.kernel.log("{} drops a datagram, since the buffer of {} is full", host.name, local_.toString());
        return;
    }
    inputLoad_ += loadOf(datagram);
    input_.push_back(std::move(datagram));
    raiseEdge();
}

Result<DatagramSocket::Datagram> DatagramSocket::takeDatagram() {
    PINWHEEL_TRY(takeError());
    if (input_.empty()) return systemFailure(EAGAIN);
    Datagram datagram = std::move(input_.front());
    input_.pop_front();
    inputLoad_ -= loadOf(datagram);
    return datagram;
}

PollState DatagramSocket::pollOpen() const noexcept {
    const bool hasError = pendingError != 0;
    return {.readable = hasError || hasDatagram(), .writable = true, .exceptional = hasError};
}

void DatagramSocket::onClose() {
    if (local_.port != 0) network.stackOf(host).udpPorts.unbind(*this, local_.port);
}

} // namespace pinwheel::detail::sim
