#include <pinwheel/net/tcp_server.hpp>

#include "server_shard.hpp"

#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/log.hpp>
#include <pinwheel/shard/sharded.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

using namespace std::chrono_literals;

TcpListener listenOrThrow(const Address& address, const ListenOptions& options) {
    Result<TcpListener> listener = TcpListener::listen(address, options);
    if (!listener) throw std::system_error{listener.error(), "cannot listen on " + address.toString()};
    return std::move(*listener);
}

ServerOptions validated(const ServerOptions& options) {
    if (options.maxConnections == 0) throw std::invalid_argument{"maxConnections is 0; it must be at least 1"};
    return options;
}

} // namespace

/// The inside of a TcpServer: one fiber accepts, and hands each connection to a shard.
class detail::Server {
public:
    Server(const Address& address, const TcpServer::Handler& handler, const ServerOptions& options)
        : options_{validated(options)}, listener_{listenOrThrow(address, options.listen)},
          address_{listener_.localAddress()}, shards_{handler, loads_}, acceptor_{spawn([this] { acceptForEver(); })} {}

    ~Server() {
        const CancelShield shield;
        stop(options_.drainTime);
    }

    void stop(Deadline deadline) {
        affinity_.check("TcpServer::stop");
        if (shards_.local().serves(currentFiber()))
            misuse("TcpServer::stop", "would wait for the handler that called it");
        acceptor_ = {};
        listener_.close();
        // These follow the last hand-overs through the same rings, so every accepted connection is drained.
        cleanUpOnAll(labelOf<Activity::Fiber, Server>, [&] { shards_.local().drain(deadline); });
    }

    [[nodiscard]] const Address& address() const noexcept { return address_; }
    [[nodiscard]] const Loads& loads() const noexcept { return *loads_; }

private:
    void acceptForEver() {
        affinity_.check("TcpServer");
        Balancer balancer{*loads_, options_};
        // No event says that a descriptor or a place has come free, so after a refusal a timer paces the retries.
        for (Duration pause = 0ms;;) {
            if (balancer.hasRoom() && acceptOne(balancer)) {
                pause = 0ms;
            } else {
                pause = std::clamp<Duration>(pause * 2, 1ms, 32ms);
                sleepFor(pause);
            }
        }
    }

    bool acceptOne(Balancer& balancer) {
        Result<LooseConnection> connection = StreamAccess::accept(listener_, {});
        if (!connection) {
            warn(connection.error());
            return false;
        }
        const unsigned shard = balancer.choose();
        Arrival arrival{loads_, {*loads_, shard}, std::move(*connection)};
        if (shard == thisShard()) {
            shards_.local().admit(std::move(arrival));
            return true;
        }
        const CancelShield shield; // an accepted connection is served even if a stop comes now
        return shards_
            .postTo(shard,
                    [arrival = std::move(arrival)](ServerShard& there) mutable { there.admit(std::move(arrival)); })
            .has_value();
    }

    void warn(std::error_code error) {
        if (now() < quietUntil_) return;
        quietUntil_ = now() + 10s;
        logMessage(LogLevel::Warning, "cannot accept on " + address_.toString() + " for now: " + error.message());
    }

    const ServerOptions options_;
    TcpListener listener_;
    const Address address_;
    const std::shared_ptr<Loads> loads_ = std::make_shared<Loads>(shardCount());
    Sharded<ServerShard> shards_;
    Clock::time_point quietUntil_ = Clock::time_point::min();
    Affinity affinity_;
    Fiber<void> acceptor_;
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
