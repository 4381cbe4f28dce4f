#pragma once

#include "server/server_parts.hpp"
#include "server/server_presence.hpp"
#include "server/server_shard.hpp"

#include <pinwheel/shard/sharded.hpp>

#include <optional>
#include <variant>

namespace pinwheel::detail {

/// The inside of a TcpServer. Its shards refer to it, so it stays put while the TcpServer moves.
class Server : NonCopyable {
public:
    /// An address to listen on, or a listener.
    using Entrance = std::variant<Address, TcpListener>;

    /// As TcpServer's.
    Server(Entrance entrance, const ConnectionHandler& handler, const ServerOptions& options);
    ~Server();

    void announceDrain() noexcept;
    void stop(Deadline deadline);

    [[nodiscard]] const Address& address() const noexcept { return address_; }
    [[nodiscard]] const Loads& loads() const noexcept { return *parts_.loads; }

private:
    void listenOnOtherShards(const TcpListener& first);
    void handOver(unsigned shard, TravellingConnection connection);

    ServerParts parts_;
    Address address_;
    ThreadChecker threadChecker_;
    Sharded<ServerShard> shards_;
    std::optional<AcceptingServer> accepting_;
    std::optional<DrainingServer> draining_;
};

} // namespace pinwheel::detail
