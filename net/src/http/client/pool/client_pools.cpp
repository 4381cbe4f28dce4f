#include "http/client/pool/client_pools.hpp"

#include <pinwheel/core/reactor.hpp>

#include <boost/intrusive/set.hpp>

#include <new>

namespace pinwheel::detail {
namespace {

/// A client is known by the address of its settings.
struct ClientOf {
    using type = const ClientSettings*; // NOLINT(readability-identifier-naming): Boost's name
    type operator()(const ConnectionPool& pool) const noexcept { return &pool.settings(); }
};

using PoolsByClient = boost::intrusive::set<ConnectionPool, boost::intrusive::key_of_value<ClientOf>,
                                            boost::intrusive::constant_time_size<false>>;

/// A pool leaves the set when it closes.
thread_local PoolsByClient openPoolsOfThisThread;

} // namespace

ClientPools::~ClientPools() {
    for (const Placed& placed : placed_) {
        const std::shared_ptr<const ReactorHandle> reactor = placed.reactor.lock();
        if (!reactor) continue;
        const auto closePool = [weak = placed.pool] {
            if (const std::shared_ptr<ConnectionPool> pool = weak.lock()) pool->close();
        };
        try {
            (void)reactor->oneshot(closePool); // a reactor that refuses is stopping, which closes the pool too
        } catch (const std::bad_alloc&) {      // NOLINT(bugprone-empty-catch): its connections will time out
        }
    }
}

Result<std::shared_ptr<ConnectionPool>> ClientPools::local() {
    const auto found = openPoolsOfThisThread.find(settings_.get());
    if (found != openPoolsOfThisThread.end()) return found->shared_from_this();
    try {
        return makeLocal();
    } catch (const std::system_error& error) {
        return failure(error.code());
    }
}

std::shared_ptr<ConnectionPool> ClientPools::makeLocal() {
    std::shared_ptr<ConnectionPool> pool = std::make_shared<ConnectionPool>(settings_);
    const auto reactor = std::make_shared<const ReactorHandle>(theReactor().handle());
    {
        const std::lock_guard lock{mutex_};
        std::erase_if(placed_, [](const Placed& each) { return each.reactor.expired(); });
        placed_.push_back({reactor, pool});
    }
    static constexpr Label label{WorkKind::Fiber, "HTTP client pool"};
    // It serves every group's requests, so it has neither the group nor the activity of the first.
    const FiberOptions options{
        .label = &label, .group = GroupId::Main, .activity = label.activity(), .stopRole = StopRole::Service};
    startFiber([pool, reactor] { pool->runKeeper(); }, options);
    openPoolsOfThisThread.insert(*pool);
    return pool;
}

} // namespace pinwheel::detail
