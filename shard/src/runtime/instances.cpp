#include <pinwheel/shard/detail/runtime/instances.hpp>

#include "runtime/shard.hpp"

#include <pinwheel/shard/detail/messaging/call.hpp>

#include <algorithm>
#include <atomic>
#include <vector>

namespace pinwheel::detail {
namespace {

constexpr const char* cleaningUp = "ending what every shard has a part of";

/// Clean-up can be neither skipped nor refused, so a step that lacks memory is tried again for about a second.
template <std::predicate Step>
void retryUntilDone(Step attemptStep) {
    constexpr int attempts = 100;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        try {
            const bool isDone = attemptStep();
            if (isDone) return;
        } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the step is tried again
        }
        const CancelShield shield;
        sleepFor(std::chrono::milliseconds{10});
    }
    misuse(cleaningUp, "could not get memory and a stack on every shard");
}

bool tryOpenAllRings() noexcept {
    Outbox* outbox = currentShard->mailbox.activateOutbox();
    if (outbox == nullptr) return true; // the calls will say that the runtime has stopped
    for (unsigned shard = 0; shard < currentShard->count; ++shard) {
        const bool isOpen = outbox->tryOpen(shard);
        if (!isOpen) return false;
    }
    return true;
}

/// Returns when all that this shard has sent in other groups than the caller's is in a ring that its receiver knows of.
void deliverMessagesOfOtherGroups(const Label& label) {
    Mailbox& mailbox = shardFor(cleaningUp).mailbox;
    const Outbox* outbox = mailbox.activateOutbox();
    if (outbox == nullptr) return; // the runtime has stopped
    const std::uint64_t last = outbox->lastHeldNumber();
    // Each round has the receivers serve what is in the rings, which makes room for more.
    while (outbox->otherGroupHoldsUpTo(last)) cleanUpOnAll(label, awaitMessagesOfOtherGroups);
    mailbox.flush();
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

void registerInstance(InstanceId id, void* instance) { currentShard->instances.emplace(id, instance); }

void unregisterInstance(InstanceId id) noexcept { currentShard->instances.erase(id); }

void* findInstance(InstanceId id) noexcept {
    const auto found = currentShard->instances.find(id);
    return found != currentShard->instances.end() ? found->second : nullptr;
}

void cleanUpOnAll(const Label& label, const std::function<void()>& step) {
    const unsigned shards = shardFor(cleaningUp).count;
    auto shared = [&step] { step(); };
    std::vector<Call<decltype(shared)>> calls;
    std::vector<PendingCall*> pending;
    retryUntilDone([&] {
        calls = decltype(calls)(shards);
        pending.reserve(shards);
        return tryOpenAllRings();
    });

    for (auto& call : calls) {
        call.prepare(static_cast<unsigned>(pending.size()), shared);
        call.markAsCleanUp();
        pending.push_back(&call);
    }
    retryUntilDone([&] {
        exchangeCalls(pending, {}, cleaningUp);
        // Only the calls that were refused a fiber are sent again.
        std::erase_if(pending, [](const PendingCall* call) { return call->refusal == nullptr; });
        for (PendingCall* call : pending) call->refusal = nullptr;
        return pending.empty();
    });

    for (auto& call : calls) {
        if (call.outcome().error) reportUnhandled(call.outcome().error, label);
    }
}

void cleanUpOnAllAfterMessages(const Label& label, const std::function<void()>& step) {
    // The messages of the caller's own group need no care, since they are ahead of the step in its ring.
    deliverMessagesOfOtherGroups(label);
    cleanUpOnAll(label, [&step] {
        awaitMessagesOfOtherGroups();
        step();
    });
}

} // namespace pinwheel::detail
