#include "http/client/pool/connection_pool.hpp"

#include "http/client/errors.hpp"

#include <new>

namespace pinwheel::detail {

// ---- Lending

Result<void> ConnectionPool::lend(Lease& lease, std::string_view origin, Deadline deadline) {
    Host& host = *PINWHEEL_TRY(hostFor(origin));
    lease.pool_ = shared_from_this();
    lease.host_ = &host;
    ++host.leases;

    const bool mayWait = host.permits.available() == 0 || permits_.available() == 0;
    if (mayWait) deadline = earlierOf(deadline, settings_->options.poolTimeout);
    if (!host.permits.tryAcquire() && !host.permits.acquire(deadline)) return httpFailure(HttpError::PoolIsFull);
    lease.hasHostPermit_ = true;
    if (!permits_.tryAcquire() && !permits_.acquire(deadline)) return httpFailure(HttpError::PoolIsFull);
    lease.hasPoolPermit_ = true;
    lease.connection_ = takeIdle(host);
    return {};
}

Result<ConnectionPool::Host*> ConnectionPool::hostFor(std::string_view origin) {
    // Most URLs have their origin in its normal form, and then a known host needs no parsing.
    const auto known = hosts_.find(origin);
    if (known != hosts_.end()) return &known->second;

    const Origin parsed = PINWHEEL_TRY(parseOrigin(origin));
    return &hosts_.try_emplace(parsed.text, parsed, settings_->options.maxConnectionsPerHost).first->second;
}

void ConnectionPool::forgetIfUnused(Host& host) noexcept {
    if (host.isUnused()) hosts_.erase(hosts_.find(host.origin.text));
}

std::unique_ptr<ClientConnection> ConnectionPool::takeIdle(Host& host) noexcept {
    while (!host.idle.empty()) {
        std::unique_ptr<ClientConnection> connection = std::move(host.idle.back());
        host.idle.pop_back();
        --idleCount_;
        connection->endIdle();
        if (connection->isQuiet()) return connection;
    }
    return nullptr;
}

void ConnectionPool::keepIdle(Host& host, std::unique_ptr<ClientConnection> connection) noexcept {
    if (isClosed_ || !connection->isQuiet()) return;
    ClientConnection& kept = *connection;
    try {
        host.idle.push_back(std::move(connection));
    } catch (const std::bad_alloc&) {
        return;
    }
    ++idleCount_;
    kept.beginIdle(settings_->options.idleTimeout);
    if (keeper_ == nullptr) return; // its first sweep is still to come
    kept.watch(*keeper_);
    if (kept.idleUntil().when() < nextSweep_.when()) keeper_->complete();
}

void ConnectionPool::makeRoomToConnect() noexcept {
    // Each permit that is out may become a connection, so the idle ones must fit in those that are left.
    if (idleCount_ <= permits_.available()) return;
    Host* oldest = nullptr;
    for (auto& [name, host] : hosts_) {
        if (host.idle.empty()) continue;
        if (oldest == nullptr || host.idle.front()->idleUntil().when() < oldest->idle.front()->idleUntil().when())
            oldest = &host;
    }
    oldest->idle.erase(oldest->idle.begin());
    --idleCount_;
    forgetIfUnused(*oldest);
}

// ---- The keeper

void ConnectionPool::runKeeper() {
    struct CloseOnExit {
        ConnectionPool& pool;
        ~CloseOnExit() {
            pool.keeper_ = nullptr;
            pool.close();
        }
    };
    Waiter waiter;
    const CloseOnExit closeOnExit{*this};
    keeper_ = &waiter;
    while (!isClosed_) {
        waiter.rearm();
        nextSweep_ = sweep(waiter);
        (void)wait(waiter, nextSweep_, "idle HTTP connections"); // a timeout calls for a sweep too
    }
}

Deadline ConnectionPool::sweep(Waiter& keeper) noexcept {
    const Clock::time_point time = now();
    const auto isOver = [&](const std::unique_ptr<ClientConnection>& connection) {
        if (connection->idleUntil().when() <= time) return true;
        return !connection->isWatched() && !connection->isQuiet();
    };
    Deadline nextExpiry;
    for (auto& [name, host] : hosts_) {
        idleCount_ -= std::erase_if(host.idle, isOver);
        for (const std::unique_ptr<ClientConnection>& connection : host.idle) {
            if (!connection->isWatched()) connection->watch(keeper);
            nextExpiry = earlierOf(nextExpiry, connection->idleUntil());
        }
    }
    std::erase_if(hosts_, [](const auto& entry) { return entry.second.isUnused(); });
    return nextExpiry;
}

void ConnectionPool::close() noexcept {
    isClosed_ = true;
    if (is_linked()) unlink();
    for (auto& [name, host] : hosts_) host.idle.clear();
    idleCount_ = 0;
    if (keeper_ != nullptr) keeper_->complete();
}

// ---- Leases

Result<void> Lease::connect(Deadline deadline) {
    pool_->makeRoomToConnect();
    connection_ = PINWHEEL_TRY(ClientConnection::open(origin(), *pool_->settings_, deadline));
    return {};
}

void Lease::recycle() noexcept {
    pool_->keepIdle(*host_, std::move(connection_));
    end();
}

void Lease::end() noexcept {
    if (!pool_) return;
    connection_.reset();
    if (hasPoolPermit_) pool_->permits_.release();
    if (hasHostPermit_) host_->permits.release();
    --host_->leases;
    pool_->forgetIfUnused(*host_);
    pool_.reset();
}

} // namespace pinwheel::detail
