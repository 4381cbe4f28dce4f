#include <pinwheel/shard/detail/instances.hpp>

#include "shard.hpp"

#include <pinwheel/shard/detail/call.hpp>

#include <atomic>
#include <vector>

namespace pinwheel::detail {

RuntimeSerial thisRuntime() noexcept { return shardFor("Sharded").cluster.serial(); }

unsigned thisShardOf(RuntimeSerial runtime, const char* what) noexcept {
    const Shard& shard = shardFor(what);
    if (shard.cluster.serial() != runtime) misuse(what, "was called on a shard of another runtime");
    return shard.number;
}

InstanceId newInstanceId() noexcept {
    static std::atomic<std::uint64_t> last = 0; // orders nothing
    return InstanceId{last.fetch_add(1, std::memory_order_relaxed)};
}

void enrolInstance(InstanceId id, void* instance) { currentShard->instances.emplace(id, instance); }

void retireInstance(InstanceId id) noexcept { currentShard->instances.erase(id); }

void* findInstance(InstanceId id) noexcept {
    const auto found = currentShard->instances.find(id);
    return found != currentShard->instances.end() ? found->second : nullptr;
}

void cleanUpOnAll(const Label& label, const std::function<void()>& step) {
    constexpr const char* what = "ending a Sharded or a server";
    auto shared = [&step] { step(); };
    std::vector<Call<decltype(shared)>> calls(shardFor(what).count);
    std::vector<PendingCall*> pending;
    for (auto& call : calls) {
        call.prepare(static_cast<unsigned>(pending.size()), shared);
        call.markAsCleanUp();
        pending.push_back(&call);
    }
    exchangeCalls(pending, {}, what);
    for (auto& call : calls) {
        if (call.refusal) misuse(what, "could not get a stack on every shard");
        if (call.outcome().error) thisScheduler->reportUnhandled(call.outcome().error, label);
    }
}

} // namespace pinwheel::detail
