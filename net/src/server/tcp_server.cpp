#include <pinwheel/net/tcp_server.hpp>

#include "server/server.hpp"

namespace pinwheel {
namespace {

/// A user's handler keeps its state on its stack, and so never parks.
detail::ConnectionHandler neverParking(const TcpServer::Handler& handler) {
    return [handler](detail::ConnectionToServe connection) {
        handler(std::get<TcpStream>(std::move(connection)));
        return detail::Parking{};
    };
}

} // namespace

TcpServer::TcpServer(const Address& address, const Handler& handler, const ServerOptions& options)
    : server_{std::make_unique<detail::Server>(address, neverParking(handler), options)} {}

template <std::same_as<TcpListener> Listener>
TcpServer::TcpServer(Listener listener, const Handler& handler, const ServerOptions& options)
    : server_{std::make_unique<detail::Server>(std::move(listener), neverParking(handler), options)} {}

template TcpServer::TcpServer(TcpListener, const Handler&, const ServerOptions&);

TcpServer::TcpServer(std::unique_ptr<detail::Server> server) noexcept : server_{std::move(server)} {}

TcpServer::TcpServer(TcpServer&&) noexcept = default;
TcpServer& TcpServer::operator=(TcpServer&&) noexcept = default;
TcpServer::~TcpServer() = default;

void TcpServer::announceDrain() const noexcept { server_->announceDrain(); }

void TcpServer::stop(Deadline deadline) { server_->stop(deadline); }

const Address& TcpServer::localAddress() const noexcept { return server_->address(); }

std::vector<std::size_t> TcpServer::connections() const {
    const detail::Loads& loads = server_->loads();
    std::vector<std::size_t> counts(loads.shardCount());
    for (unsigned shard = 0; shard < loads.shardCount(); ++shard) counts[shard] = loads.connections(shard);
    return counts;
}

} // namespace pinwheel
