#pragma once

#include "http/client/pool/client_connection.hpp"

#include <pinwheel/core/semaphore.hpp>

#include <boost/intrusive/set_hook.hpp>

#include <map>
#include <memory>
#include <vector>

namespace pinwheel::detail {

class Lease;

/// One client's connections on one shard. A request needs a permit of its host, and then one of the pool. With both, it
/// takes the idle connection of its host that was used last, or else opens one.
///
/// The invariant: no host has more connections than permits, and neither has the pool. A host opens one only when it
/// has none idle, and the pool closes its oldest idle one to make room.
///
/// An idle connection should close as soon as its server closes it, or its time is up. So one fiber, the keeper, waits
/// for input on all of them. It also closes the pool at a stop. A closed pool still serves, but keeps nothing.
class ConnectionPool
    : public boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>,
      public std::enable_shared_from_this<ConnectionPool>,
      NonCopyable {
public:
    explicit ConnectionPool(std::shared_ptr<ClientSettings> settings) noexcept
        : settings_{std::move(settings)}, permits_{settings_->options.maxConnections} {}

    /// The keeper's function. Returns once the pool has closed, and closes it if cancelled. Waits.
    void runKeeper();
    /// Closes the idle connections, ends the keeper, and leaves the set that the pool is in.
    void close() noexcept;

    [[nodiscard]] const ClientSettings& settings() const noexcept { return *settings_; }
    /// Gets the permits for one request, and a connection if one is idle. `origin` is as `splitUrl` gives it. Waits.
    [[nodiscard]] Result<void> lend(Lease& lease, std::string_view origin, Deadline deadline);

private:
    friend Lease;

    struct Host {
        Host(Origin given, std::size_t limit) noexcept : origin{std::move(given)}, permits{limit} {}

        Origin origin;
        Semaphore permits;
        std::vector<std::unique_ptr<ClientConnection>> idle; ///< The oldest first.
        std::size_t leases = 0;                              ///< With those that wait for their permits.

        [[nodiscard]] bool isUnused() const noexcept { return leases == 0 && idle.empty(); }
    };

    [[nodiscard]] Result<Host*> hostFor(std::string_view origin);
    void forgetIfUnused(Host& host) noexcept;

    [[nodiscard]] std::unique_ptr<ClientConnection> takeIdle(Host& host) noexcept;
    void keepIdle(Host& host, std::unique_ptr<ClientConnection> connection) noexcept;
    void makeRoomToConnect() noexcept;

    /// Closes the idle connections that are over, watches the others, and gives the time at which the next expires.
    [[nodiscard]] Deadline sweep(Waiter& keeper) noexcept;

    const std::shared_ptr<ClientSettings> settings_;
    std::map<std::string, Host, std::less<>> hosts_; ///< By `Origin::text`.
    Semaphore permits_;
    std::size_t idleCount_ = 0;
    bool isClosed_ = false;
    Waiter* keeper_ = nullptr; ///< Completing it makes the keeper sweep. Null while no keeper runs.
    Deadline nextSweep_;
};

/// One request's share of a pool: its permits, and its connection. Whatever it holds when it ends goes back, except
/// that a connection is closed unless it was given to `recycle`.
class Lease : NonCopyable {
public:
    Lease() = default;
    ~Lease() { end(); }

    [[nodiscard]] const Origin& origin() const noexcept { return host_->origin; }
    /// Null if there is none.
    [[nodiscard]] ClientConnection* connection() const noexcept { return connection_.get(); }
    /// It must have no connection. Waits.
    [[nodiscard]] Result<void> connect(Deadline deadline);
    /// Closes the connection, and keeps the permits.
    void disconnect() noexcept { connection_.reset(); }

    /// Ends the lease of a connection whose reply has been read to its end.
    void recycle() noexcept;
    void end() noexcept;

private:
    friend ConnectionPool;

    std::shared_ptr<ConnectionPool> pool_; ///< Null once the lease has ended.
    ConnectionPool::Host* host_ = nullptr;
    bool hasHostPermit_ = false;
    bool hasPoolPermit_ = false;
    std::unique_ptr<ClientConnection> connection_;
};

} // namespace pinwheel::detail
