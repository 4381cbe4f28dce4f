#include "runtime/shard_threads.hpp"

#include "placement/thread_placer.hpp"
#include "platform/shard_platform.hpp"
#include "runtime/runtime_parts.hpp"
#include "runtime/shard.hpp"

#include <fmt/format.h>

#include <optional>

namespace pinwheel::detail {

ShardThreads::ShardThreads(RuntimeParts& runtime)
    : runtime_{runtime}, slots_(runtime.shardCount()), setUpsLeft_{runtime.shardCount()} {}

ShardThreads::~ShardThreads() = default;

void ShardThreads::start(const RuntimeOptions& options, ThreadPlacer& placer) {
    launchAll(options, placer);
    setUpsLeft_.wait();
    runtime_.loadMonitor
        .keepFilesOpen(); // only now, since the shards need their descriptors more than the monitor does

    const std::exception_ptr failure = firstFailure();
    mayRun_ = failure == nullptr;
    decided_.countDown();
    if (failure) {
        join();
        std::rethrow_exception(failure);
    }
}

void ShardThreads::launchAll(const RuntimeOptions& options, ThreadPlacer& placer) noexcept {
    const unsigned count = runtime_.shardCount();
    for (unsigned number = 0; number < count; ++number) {
        try {
            launch(number, options, placer);
        } catch (...) {
            slots_[number].failure = std::current_exception();
            setUpsLeft_.countDown(count - number); // for this shard and the later ones, which get no thread
            return;
        }
    }
}

void ShardThreads::launch(unsigned number, const RuntimeOptions& options, ThreadPlacer& placer) {
    Config config = options.reactor;
    if (config.helperCpus.empty()) config.helperCpus = runtime_.plan.helperCpus;
    if (options.configureShard) options.configureShard(number, config);
    auto body = [this, number, config = std::move(config), &placer] { threadMain(number, config, placer); };
    slots_[number].thread = startThread(fmt::format("pinwheel-{}", number), std::move(body));
}

std::exception_ptr ShardThreads::firstFailure() const noexcept {
    for (const Slot& slot : slots_) {
        if (slot.failure) return slot.failure;
    }
    return nullptr;
}

void ShardThreads::threadMain(unsigned number, Config config, ThreadPlacer& placer) noexcept {
    std::optional<Reactor> reactor;
    std::unique_ptr<ThreadProbe> probe;
    try {
        placer.placeThisThread(number); // first, so that all that the thread allocates is on its own node
        reactor.emplace(std::move(config));
        setUpShard(number);
        probe = shardPlatform().probeThisThread();
    } catch (...) {
        slots_[number].failure = std::current_exception();
    }
    setUpsLeft_.countDown();
    decided_.wait();
    if (!mayRun_) return;

    currentShard = slots_[number].shard.get();
    runShard(*currentShard, *reactor, std::move(probe));
    reactor.reset(); // while this thread is still a shard, since the user's destructors may run here
    currentShard = nullptr;
}

void ShardThreads::setUpShard(unsigned number) {
    runtime_.loadMonitor.attachThisThread(number); // before the mailbox, which keeps references to its counters
    std::unique_ptr<Shard>& shard = slots_[number].shard;
    shard = std::make_unique<Shard>(runtime_, number);
    registerQueueIdler(shard->mailbox);
    runtime_.inboxes.attachThisThread(number);
}

void ShardThreads::runShard(Shard& shard, Reactor& reactor, std::unique_ptr<ThreadProbe> probe) noexcept {
    runtime_.stallDetector.attachThisThread(shard.number, runtime_.loadMonitor.liveStats(shard.number),
                                            std::move(probe));
    setStopPartner(&shard);
    reactor.run();
    runtime_.stallDetector.detachThisThread(shard.number);
    runtime_.loadMonitor.detachThisThread(shard.number);
    setStopPartner(nullptr);
}

bool ShardThreads::cannotBeJoined() const noexcept {
    return isExitingFromInside() || platform().processId() != processId_;
}

void ShardThreads::join() noexcept {
    if (cannotBeJoined()) return;
    if (currentShard != nullptr && &currentShard->runtime == &runtime_) {
        misuse("Runtime::wait, or the destructor,", "was called on one of the runtime's own shards");
    }
    // No mutex may be held while a thread blocks, so the first caller joins, and the others wait for that one.
    const bool isFirst = !joinHasBegun_.exchange(true, std::memory_order_relaxed);
    if (!isFirst) {
        joined_.wait();
        return;
    }
    for (Slot& slot : slots_) {
        if (slot.thread.joinable()) slot.thread.join();
    }
    runtime_.stallDetector.stop();
    runtime_.loadMonitor.stopSamplingSteal();
    joined_.countDown();
}

} // namespace pinwheel::detail
