#pragma once

#include "../admin_client.hpp"
#include "placement.hpp"
#include "step.hpp"

#include <nlohmann/json.hpp>

#include <optional>
#include <vector>

namespace pinwheel::cli::sweep {

/// The server's side of a sweep, from its admin endpoint. Windows have the shape of /stats. Calls that ask the server
/// wait, and throw if it does not answer.
class ServerStats {
public:
    /// Checks that the endpoint is one, and notes what the server does at rest. Waits.
    explicit ServerStats(const AdminClient& admin);

    [[nodiscard]] const std::string& name() const noexcept { return admin_.name(); }
    [[nodiscard]] std::size_t shardCount() const { return atRest_.at("shards").size(); }
    /// Empty unless the server is on this machine.
    [[nodiscard]] const ServerCpus& localCpus() const noexcept { return localCpus_; }

    /// The figures of the coming `length` of time, once that has passed. Waits.
    [[nodiscard]] Json window(Duration length) const;
    /// For how long before such a window the load must be steady already.
    [[nodiscard]] Duration leadTime(Duration length) const noexcept;
    [[nodiscard]] std::vector<ShardLoad> loadsIn(const Json& window) const;

    /// False if the server has evidently not had the requests that were just answered, which have left
    /// `openConnections` open. Waits.
    [[nodiscard]] bool hasSeenRequests(unsigned openConnections) const;
    /// The most requests that the server can have answered in the window. A server of release 1.0 does not tell.
    [[nodiscard]] static std::optional<std::uint64_t> mostRequestsIn(const Json& window);
    /// Returns once the server is about as idle as it was at rest. Throws if that takes longer than `patience`. Waits.
    void awaitRest(Duration patience) const;

private:
    AdminClient admin_;
    /// A server of release 1.0 takes no length for its window, and always gives the last second or so.
    bool takesLength_ = false;
    Json atRest_;
    std::vector<ShardLoad> loadsAtRest_;
    std::uint64_t connectionsAtRest_ = 0;
    ServerCpus localCpus_;
};

} // namespace pinwheel::cli::sweep
