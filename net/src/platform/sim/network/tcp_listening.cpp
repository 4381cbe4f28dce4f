#include "platform/sim/network/tcp_listening.hpp"

namespace pinwheel::detail::sim {

Result<void> TcpListening::bind(const Address& address) {
    const Endpoint wanted = Endpoint::of(address);
    PINWHEEL_TRY(Network::checkIsLocal(host, wanted.ip));
    local_ = PINWHEEL_TRY(network.stackOf(host).tcpPorts.bind(*this, wanted));
    return {};
}

SimulatedSocket::Successor TcpListening::listen(int backlog) {
    backlog_ = queueLengthFor(backlog);
    return nullptr;
}

SimulatedSocket::Successor TcpListening::connect(const Address& address) {
    if (local_.port != 0) return systemFailure(EOPNOTSUPP); // Pinwheel never binds a socket that is to connect
    const Network::Route route = PINWHEEL_TRY(network.findRoute(host, Ip::of(address)));
    const std::uint16_t port = PINWHEEL_TRY(network.stackOf(host).tcpPorts.findFreePort());
    return TcpConnection::connectFrom(*this, {route.source, port}, {route.destination, address.port()},
                                      *route.receiver);
}

Result<std::shared_ptr<SimulatedSocket>> TcpListening::accept() {
    if (queue_.empty()) return systemFailure(isListening() ? EAGAIN : EINVAL);
    std::shared_ptr<TcpConnection> connection = std::move(queue_.front());
    queue_.pop_front();
    return connection;
}

bool TcpListening::tryAdmit(TcpConnection& client) {
    if (queue_.size() >= *backlog_) return false;
    queue_.push_back(TcpConnection::answer(*this, client));
    raiseEdge();
    return true;
}

void TcpListening::onClose() {
    if (local_.port != 0) network.stackOf(host).tcpPorts.unbind(*this, local_.port);
    for (const std::shared_ptr<TcpConnection>& connection : queue_) (void)connection->reset(); // which cannot fail
    queue_.clear();
}

} // namespace pinwheel::detail::sim
