#include <pinwheel/shard/detail/runtime/instances.hpp>

#include "runtime/shard.hpp"

#include <pinwheel/shard/detail/messaging/call.hpp>

#include <algorithm>
#include <atomic>
#include <ranges>
#include <vector>

namespace pinwheel::detail {
namespace {

constexpr const char* cleaningUp = "ending a Sharded or a server";

/// Clean-up can be neither skipped nor refused, so a step of it waits a while for the memory that it lacks.
template <std::predicate Step>
void insistOn(Step succeeds) {
    constexpr int attempts = 100;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        try {
            if (succeeds()) return;
        } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): it is tried again
        }
        const CancelShield shield;
        sleepFor(std::chrono::milliseconds{10});
    }
    misuse(cleaningUp, "could not get memory and a stack on every shard");
}

bool opensAllRings() noexcept {
    Outbox* outbox = currentShard->mailbox.outbox();
    if (outbox == nullptr) return true; // the calls will say that the runtime has stopped
    return std::ranges::all_of(std::views::iota(0U, currentShard->count),
                               [&](unsigned shard) { return outbox->tryOpen(shard); });
}

} // namespace

RuntimeSerial thisRuntime() noexcept { return shardFor("Sharded").runtime.serial(); }

unsigned thisShardOf(RuntimeSerial runtime, const char* what) noexcept {
    const Shard& shard = shardFor(what);
    if (shard.runtime.serial() != runtime) misuse(what, "was called on a shard of another runtime");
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
    const unsigned shards = shardFor(cleaningUp).count;
    auto shared = [&step] { step(); };
    std::vector<Call<decltype(shared)>> calls;
    std::vector<PendingCall*> pending;
    insistOn([&] {
        calls = decltype(calls)(shards);
        pending.reserve(shards);
        return opensAllRings();
    });

    for (auto& call : calls) {
        call.prepare(static_cast<unsigned>(pending.size()), shared);
        call.markAsCleanUp();
        pending.push_back(&call);
    }
    insistOn([&] {
        exchangeCalls(pending, {}, cleaningUp);
        std::erase_if(pending, [](PendingCall* call) { return std::exchange(call->refusal, nullptr) == nullptr; });
        return pending.empty();
    });

    for (auto& call : calls) {
        if (call.outcome().error) reportUnhandled(call.outcome().error, label);
    }
}

} // namespace pinwheel::detail
