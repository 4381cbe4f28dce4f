#pragma once

#include "messaging/mailbox.hpp"
#include "runtime/runtime_parts.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/runtime/instances.hpp>

#include <unordered_map>

namespace pinwheel::detail {

/// What one shard's thread has beside its reactor. Other shards read the rings in its mailbox, so a Shard lives until
/// every thread of the runtime has ended.
class Shard final : public StopPartner, NonCopyable {
public:
    /// On the shard's own thread.
    Shard(RuntimeParts& owner, unsigned itsNumber)
        : runtime{owner}, number{itsNumber}, count{owner.shardCount()},
          mailbox{itsNumber, owner.interconnect, owner.stallDetector.heartbeat(itsNumber)} {}

    void stopBegan() noexcept override { runtime.inboxes.requestStop(); }
    [[nodiscard]] bool isStopping() const noexcept override { return runtime.inboxes.isStopping(); }
    [[nodiscard]] bool mayExit() noexcept override { return mailbox.everyShardIsQuiet(); }

    RuntimeParts& runtime;
    const unsigned number;
    const unsigned count; ///< Of the runtime's shards.
    Mailbox mailbox;
    std::unordered_map<InstanceId, void*> instances; ///< This shard's instance of each Sharded.
};

/// Null on a thread that is no shard.
extern thread_local constinit Shard* currentShard [[gnu::tls_model("initial-exec")]];

/// The calling thread's shard, for a call named `what` that needs one.
[[nodiscard]] inline Shard& shardFor(const char* what) noexcept {
    if (currentShard == nullptr) refuseOnThisThread(what, "is not a shard");
    return *currentShard;
}

/// Throws `std::out_of_range`.
[[noreturn, gnu::cold]] void refuseShardNumber(unsigned shard, unsigned count, const char* what);

} // namespace pinwheel::detail
