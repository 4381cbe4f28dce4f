#include "platform/sim/network/unconnected_tcp_socket.hpp"

namespace pinwheel::detail::sim {

Result<void> UnconnectedTcpSocket::bind(const Address& address) {
    const Endpoint wanted = Endpoint::of(address);
    PINWHEEL_TRY(Network::checkIsLocal(host, wanted.ip));
    local_ = PINWHEEL_TRY(network.stackOf(host).tcpPorts.bind(*this, wanted));
    return {};
}

SimulatedSocket::Successor UnconnectedTcpSocket::listen(int backlog) {
    backlog_ = queueLengthFor(backlog);
    return nullptr;
}

SimulatedSocket::Successor UnconnectedTcpSocket::connect(const Address& address) {
    if (local_.port != 0) return systemFailure(EOPNOTSUPP); // Pinwheel never binds a socket that is to connect
    const Network::Route route = PINWHEEL_TRY(network.findRoute(host, Ip::of(address)));
    const std::uint16_t port = PINWHEEL_TRY(network.stackOf(host).tcpPorts.findFreePort());
    return TcpConnection::connectFrom(*this, {route.source, port}, {route.destination, address.port()},
                                      *route.receiver);
}

Result<std::shared_ptr<SimulatedSocket>> UnconnectedTcpSocket::accept() {
    if (queue_.empty()) return systemFailure(isListening() ? EAGAIN : EINVAL);
    std::shared_ptr<TcpConnection> connection = std::move(queue_.front());
    queue_.pop_front();
    return connection;
}

void UnconnectedTcpSocket::admitIfRoom(TcpConnection& client) {
    if (queue_.size() >= *backlog_) return;
    queue_.push_back(TcpConnection::answer(*this, client));
    raiseEdge();
}

void UnconnectedTcpSocket::onClose() {
    if (local_.port != 0) network.stackOf(host).tcpPorts.unbind(*this, local_.port);
    for (const std::shared_ptr<TcpConnection>& connection : queue_) (void)connection->reset(); // which cannot fail
    queue_.clear();
}

} // namespace pinwheel::detail::sim
