#pragma once

#include "http/client/pool/connection_pool.hpp"

#include <pinwheel/core/reactor_handle.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace pinwheel::detail {

/// What the copies of an HttpClient share. A pool may be touched only on its own thread, so each thread finds its
/// pools in a set of its own, with no lock. This object only remembers where they are, to have each closed there when
/// the last copy has gone.
class ClientPools : NonCopyable {
public:
    explicit ClientPools(const HttpClientOptions& options) : settings_{std::make_shared<ClientSettings>(options)} {}
    /// Never waits; any thread.
    ~ClientPools();

    /// The calling reactor's pool, which the first call makes. Never waits.
    [[nodiscard]] Result<std::shared_ptr<ConnectionPool>> local();

private:
    /// The pool's keeper owns both, since a handle that outlived its reactor would keep a descriptor open.
    struct Placed {
        std::weak_ptr<const ReactorHandle> reactor;
        std::weak_ptr<ConnectionPool> pool; ///< Locked only on that reactor.
    };

    [[nodiscard]] std::shared_ptr<ConnectionPool> makeLocal();

    const std::shared_ptr<ClientSettings> settings_;
    std::mutex mutex_;
    std::vector<Placed> placed_; ///< Under the mutex.
};

} // namespace pinwheel::detail
