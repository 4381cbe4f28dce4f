#include "server/server.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel::detail {
namespace {

constexpr std::size_t mostSpareDescriptors = 1024;

ServerOptions validated(const ServerOptions& options) {
    if (options.maxConnections == 0) throw std::invalid_argument{"maxConnections is 0; it must be at least 1"};
    if (options.spareDescriptors > mostSpareDescriptors) {
        throw std::invalid_argument{fmt::format("spareDescriptors is {}; it must be at most {}",
                                                options.spareDescriptors, mostSpareDescriptors)};
    }
    if (options.drainGrace < Duration::zero())
        throw std::invalid_argument{"drainGrace is negative; for none, give zero"};
    return options;
}

TcpListener listenOrThrow(const Address& address, const ListenOptions& options) {
    Result<TcpListener> listener = TcpListener::listen(address, options);
    if (!listener) throw std::system_error{listener.error(), "cannot listen on " + address.toString()};
    return std::move(*listener);
}

TcpListener listenerAt(Server::Entrance entrance, const ListenOptions& options) {
    // Unless sharing is asked for, the first listener is exclusive, so a port that another server has is refused.
    if (const Address* address = std::get_if<Address>(&entrance)) return listenOrThrow(*address, options);
    auto& listener = std::get<TcpListener>(entrance);
    if (listener.fd() < 0) throw std::invalid_argument{"a server was given a closed TcpListener"};
    return std::move(listener);
}

void requireReusablePort(const TcpListener& listener) {
    const Address address = listener.localAddress();
    if (address.family() == Address::Family::Unix)
        throw std::invalid_argument{"SO_REUSEPORT cannot balance " + address.toString() + "; it needs a TCP address"};
    if (StreamAccess::isAdopted(listener)) {
        throw std::invalid_argument{"SO_REUSEPORT cannot balance the adopted listener on " + address.toString() +
                                    ", since the other shards' listeners would not outlast a restart"};
    }
}

} // namespace

Server::Server(Entrance entrance, const ConnectionHandler& handler, const ServerOptions& options)
    : parts_{validated(options)}, shards_{handler, &parts_, std::bind_front(&Server::handOver, this)} {
    threadChecker_.check("TcpServer");
    TcpListener listener = listenerAt(std::move(entrance), options.listen);
    address_ = listener.localAddress();
    if (options.balancing == Balancing::ReusePort) listenOnOtherShards(listener);
    shards_.local().startAccepting(std::move(listener));
    accepting_.emplace();
}

Server::~Server() {
    const CancelShield shield;
    stop(parts_.options.drainTime);
}

void Server::announceDrain() noexcept {
    threadChecker_.check("TcpServer::announceDrain");
    if (accepting_) draining_.emplace();
    accepting_.reset();
}

void Server::stop(Deadline deadline) {
    threadChecker_.check("TcpServer::stop");
    if (shards_.local().runsHandlerOn(currentFiber()))
        misuse("TcpServer::stop", "would wait for the handler that called it");

    announceDrain();
    Drain::run(shards_, deadline);
    draining_.reset();
}

void Server::listenOnOtherShards(const TcpListener& first) {
    requireReusablePort(first);
    // If this fails, the other shards find the port in use, and say so.
    (void)setOption(first.fd(), SOL_SOCKET, SO_REUSEPORT, 1);
    ListenOptions shared = parts_.options.listen;
    shared.sharePort = true;
    shards_.invokeOnAll([&, home = thisShard()](ServerShard& shard) {
        if (thisShard() != home) shard.startAccepting(listenOrThrow(address_, shared));
    });
}

void Server::handOver(unsigned shard, TravellingConnection connection) {
    auto boxed = std::make_unique<TravellingConnection>(std::move(connection));
    AssignedConnection assigned{parts_.loads, {*parts_.loads, shard}, std::move(boxed)};
    if (shard == thisShard()) {
        shards_.local().admit(std::move(assigned));
        return;
    }
    const CancelShield shield; // the connection is counted on that shard, so a drain waits for it to arrive
    // The post fails only once the runtime has stopped, and the connection is then closed.
    (void)shards_.postTo(
        shard, [moving = std::move(assigned)](ServerShard& there) mutable { there.admit(std::move(moving)); });
}

} // namespace pinwheel::detail
