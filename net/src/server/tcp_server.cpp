#include <pinwheel/net/tcp_server.hpp>

#include "server/drain.hpp"
#include "server/server_shard.hpp"

#include <pinwheel/core/fiber.hpp>
#include <pinwheel/shard/sharded.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

constexpr std::size_t mostSpareDescriptors = 1024;

TcpListener listenOrThrow(const Address& address, const ListenOptions& options) {
    Result<TcpListener> listener = TcpListener::listen(address, options);
    if (!listener) throw std::system_error{listener.error(), "cannot listen on " + address.toString()};
    return std::move(*listener);
}

ServerOptions validated(const ServerOptions& options, const Address& address) {
    if (options.balancing == Balancing::ReusePort && address.family() == Address::Family::Unix) {
        throw std::invalid_argument{"SO_REUSEPORT cannot balance " + address.toString() + "; it needs a TCP address"};
    }
    if (options.maxConnections == 0) throw std::invalid_argument{"maxConnections is 0; it must be at least 1"};
    if (options.spareDescriptors > mostSpareDescriptors) {
        throw std::invalid_argument{fmt::format("spareDescriptors is {}; it must be at most {}",
                                                options.spareDescriptors, mostSpareDescriptors)};
    }
    return options;
}

} // namespace

/// The shards of a server refer to its common state, which therefore stays put here while the TcpServer moves.
class detail::Server {
public:
    Server(const Address& address, const TcpServer::Handler& handler, const ServerOptions& options)
        : options_{validated(options, address)}, shards_{handler, options.group.value_or(currentGroup()), loads_,
                                                         &reserve_, std::bind_front(&Server::handOver, this)} {
        threadChecker_.check("TcpServer");
        // Unless sharing is asked for, the first listener is exclusive, so a port that another server has is refused.
        TcpListener listener = listenOrThrow(address, options.listen);
        address_ = listener.localAddress();
        if (options.balancing == Balancing::ReusePort) listenOnOtherShards(listener);
        shards_.local().startAccepting(std::move(listener), options_);
    }

    ~Server() {
        const CancelShield shield;
        stop(options_.drainTime);
    }

    void stop(Deadline deadline) {
        threadChecker_.check("TcpServer::stop");
        if (shards_.local().runsHandlerOn(currentFiber()))
            misuse("TcpServer::stop", "would wait for the handler that called it");
        Drain::run(shards_, deadline);
    }

    [[nodiscard]] const Address& address() const noexcept { return address_; }
    [[nodiscard]] const Loads& loads() const noexcept { return *loads_; }

private:
    void listenOnOtherShards(const TcpListener& first) {
        // If this fails, the other shards find the port in use, and say so.
        (void)setOption(first.fd(), SOL_SOCKET, SO_REUSEPORT, 1);
        ListenOptions shared = options_.listen;
        shared.sharePort = true;
        shards_.invokeOnAll([&, home = thisShard()](ServerShard& shard) {
            if (thisShard() != home) shard.startAccepting(listenOrThrow(address_, shared), options_);
        });
    }

    void handOver(unsigned shard, DetachedConnection connection) {
        AssignedConnection assigned{loads_, {*loads_, shard}, std::move(connection)};
        if (shard == thisShard()) {
            shards_.local().admit(std::move(assigned));
            return;
        }
        const CancelShield shield; // the connection is counted on that shard, so a drain waits for it to arrive
        // The post fails only once the runtime has stopped, and the connection is then closed.
        (void)shards_.postTo(
            shard, [moving = std::move(assigned)](ServerShard& there) mutable { there.admit(std::move(moving)); });
    }

    const ServerOptions options_;
    Address address_;
    const std::shared_ptr<Loads> loads_ = std::make_shared<Loads>(shardCount());
    DescriptorReserve reserve_{options_.spareDescriptors};
    ThreadChecker threadChecker_;
    Sharded<ServerShard> shards_;
};

TcpServer::TcpServer(const Address& address, const Handler& handler, const ServerOptions& options)
    : server_{std::make_unique<detail::Server>(address, handler, options)} {}

TcpServer::TcpServer(TcpServer&&) noexcept = default;
TcpServer& TcpServer::operator=(TcpServer&&) noexcept = default;
TcpServer::~TcpServer() = default;

void TcpServer::stop(Deadline deadline) { server_->stop(deadline); }

const Address& TcpServer::localAddress() const noexcept { return server_->address(); }

std::vector<std::size_t> TcpServer::connections() const {
    const detail::Loads& loads = server_->loads();
    std::vector<std::size_t> counts(loads.shardCount());
    for (unsigned shard = 0; shard < loads.shardCount(); ++shard) counts[shard] = loads.connections(shard);
    return counts;
}

} // namespace pinwheel
