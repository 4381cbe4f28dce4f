#include "platform/sim/network/unix_socket.hpp"

#include "platform/sim/network/unconnected_tcp_socket.hpp"

namespace pinwheel::detail::sim {
namespace {

Address unnamedAddress() noexcept {
    const sockaddr native{.sa_family = AF_UNIX};
    return {&native, sizeof native.sa_family};
}

} // namespace

// ---- A connection

UnixConnection::UnixConnection(const SimulatedSocket& origin, const Address& local, const Address& remote) noexcept
    : SimulatedSocket{origin.network, origin.host, AF_UNIX}, local_{local}, remote_{remote} {}

void UnixConnection::link(const std::shared_ptr<UnixConnection>& one,
                          const std::shared_ptr<UnixConnection>& other) noexcept {
    one->peer_ = other.get();
    other->peer_ = one.get();
}

Result<std::size_t> UnixConnection::receive(std::span<char> buffer) {
    if (!input_.empty()) {
        const std::size_t count = input_.read(*this, buffer);
        if (peer_ != nullptr && peer_->hasAmpleRoom()) peer_->raiseEdge();
        return count;
    }
    PINWHEEL_TRY(takeError());
    if (peerHasFinished_) return 0;
    return systemFailure(EAGAIN);
}

Result<std::size_t> UnixConnection::send(std::string_view bytes) {
    if (hasFinished_ || peer_ == nullptr) return systemFailure(EPIPE);
    if (bytes.empty()) return 0;
    if (backlog() >= sendBufferSize()) return systemFailure(EAGAIN);
    const std::size_t count = network.chooseLength(std::min(bytes.size(), sendBufferSize() - backlog()));
    peer_->input_.append(bytes.substr(0, count));
    peer_->raiseEdge();
    return count;
}

Result<void> UnixConnection::shutdownWrite() {
    hasFinished_ = true;
    raiseEdge();
    if (peer_ == nullptr) return {};
    peer_->peerHasFinished_ = true;
    peer_->raiseEdge();
    return {};
}

std::size_t UnixConnection::queuedBytes(SocketPlatform::Queue queue) const noexcept {
    if (queue == SocketPlatform::Queue::Unread) return input_.size();
    return queue == SocketPlatform::Queue::Unacknowledged ? backlog() : 0;
}

void UnixConnection::refuse() {
    if (peer_ != nullptr) peer_->pendingError = ECONNRESET;
    close();
}

PollState UnixConnection::pollOpen() const noexcept {
    return {
        .readable = peerHasFinished_ || !input_.empty(), .writable = hasAmpleRoom(), .exceptional = peerHasFinished_};
}

void UnixConnection::onClose() {
    UnixConnection* peer = std::exchange(peer_, nullptr);
    if (peer == nullptr) return;
    if (!input_.empty()) peer->pendingError = ECONNRESET;
    peer->peer_ = nullptr;
    peer->peerHasFinished_ = true;
    peer->raiseEdge();
}

std::size_t UnixConnection::sendBufferSize() const noexcept {
    return settings.sendBufferSize.value_or(network.conditions.bufferSize);
}

// ---- A socket that is not connected

UnconnectedUnixSocket::UnconnectedUnixSocket(Network& itsNetwork, Host& itsHost) noexcept
    : SimulatedSocket{itsNetwork, itsHost, AF_UNIX}, local_{unnamedAddress()} {}

Result<std::string> UnconnectedUnixSocket::keyOf(const Address& address) const {
    const std::string path{socketPathOf(address)};
    if (path.empty()) return address.toString();
    const std::shared_ptr<Inode> file = PINWHEEL_TRY(host.disk.find(path));
    return std::to_string(file->number);
}

Result<void> UnconnectedUnixSocket::bind(const Address& address) {
    const std::string path{socketPathOf(address)};
    if (!path.empty()) {
        const Result<std::shared_ptr<Inode>> file = host.disk.create(path, Inode::Kind::Socket, 0777);
        if (!file) return file.error() == std::errc::file_exists ? systemFailure(EADDRINUSE) : failure(file.error());
    }
    std::string key = PINWHEEL_TRY(keyOf(address));
    const bool wasFree = network.stackOf(host).unixListeners.try_emplace(key, this).second;
    if (!wasFree) return systemFailure(EADDRINUSE);
    key_ = std::move(key);
    local_ = address;
    return {};
}

SimulatedSocket::Successor UnconnectedUnixSocket::listen(int backlog) {
    backlog_ = queueLengthFor(backlog);
    return nullptr;
}

SimulatedSocket::Successor UnconnectedUnixSocket::connect(const Address& address) {
    if (!key_.empty()) return systemFailure(EOPNOTSUPP); // Pinwheel never binds a socket that is to connect
    const auto& listeners = network.stackOf(host).unixListeners;
    const auto found = listeners.find(PINWHEEL_TRY(keyOf(address)));
    if (found == listeners.end() || !found->second->backlog_) return systemFailure(ECONNREFUSED);
    UnconnectedUnixSocket& listener = *found->second;
    if (listener.queue_.size() >= *listener.backlog_) return systemFailure(EAGAIN);

    auto client = std::make_shared<UnixConnection>(*this, local_, listener.local_);
    auto server = std::make_shared<UnixConnection>(listener, listener.local_, local_);
    UnixConnection::link(client, server);
    listener.queue_.push_back(std::move(server));
    listener.raiseEdge();
    return client;
}

Result<std::shared_ptr<SimulatedSocket>> UnconnectedUnixSocket::accept() {
    if (queue_.empty()) return systemFailure(backlog_ ? EAGAIN : EINVAL);
    std::shared_ptr<UnixConnection> connection = std::move(queue_.front());
    queue_.pop_front();
    return connection;
}

void UnconnectedUnixSocket::onClose() {
    if (!key_.empty()) network.stackOf(host).unixListeners.erase(key_);
    for (const std::shared_ptr<UnixConnection>& connection : queue_) connection->refuse();
    queue_.clear();
}

} // namespace pinwheel::detail::sim
