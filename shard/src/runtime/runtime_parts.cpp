#include "runtime/runtime_parts.hpp"

#include "runtime/shard.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/log.hpp>
#include <pinwheel/core/reactor.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

RuntimeSerial newSerial() noexcept {
    static std::atomic<std::uint64_t> last = 0; // orders nothing
    return RuntimeSerial{last.fetch_add(1, std::memory_order_relaxed)};
}

struct Directory {
    using Map = std::map<RuntimeSerial, const Cluster*>;
    std::mutex mutex;
    Map living;
};

Directory& directory() {
    static auto* const instance = new Directory; // never destroyed: a static object may be asking during exit
    return *instance;
}

/// There is a ring for each ordered pair that talks, so they shrink as the shards get many.
unsigned chooseRingCapacity(const RuntimeOptions& options, unsigned shards) {
    const unsigned capacity = options.ringCapacity.value_or(std::clamp(std::bit_floor(4096 / shards), 16U, 256U));
    if (capacity < 2 || capacity > 65536 || !std::has_single_bit(capacity)) {
        throw std::invalid_argument{
            fmt::format("ringCapacity is {}; it must be a power of two from 2 to 65536", capacity)};
    }
    return capacity;
}

} // namespace

Cluster::Cluster(Runtime& runtime, const RuntimeOptions& options)
    : Cluster{runtime, withEnvironment(options), Machine{}} {}

Cluster::Cluster(Runtime& runtime, const RuntimeOptions& options, const Machine& machine)
    : runtime_{runtime}, plan_{planPlacement(machine.asThisProcessSeesIt(), options)}, serial_{newSerial()},
      ringCapacity_{chooseRingCapacity(options, shardCount())}, doorbells_(shardCount()), quiescence_{doorbells_},
      stallDetector_{options.stalls, shardCount(), plan_.helperCpus}, members_(shardCount()), ready_{shardCount()} {
    logMessage(LogLevel::Info, "starting " + plan_.reason);
    Directory& all = directory();
    auto entry = Directory::Map{{serial_, this}}.extract(serial_); // nothing may throw once there are threads
    startThreads(options, machine);
    ready_.wait();
    const auto failed = std::ranges::find_if(members_, [](const Member& each) { return each.startFailure != nullptr; });
    allStarted_ = failed == members_.end();
    for (Member& member : members_) member.steal.keepOpen(); // only now, when the shards have what they cannot lack
    gate_.count_down();
    if (!allStarted_) {
        join();
        std::rethrow_exception(failed->startFailure);
    }
    const std::lock_guard lock{all.mutex};
    all.living.insert(std::move(entry));
}

Cluster::~Cluster() {
    requestStop();
    join();
    const std::lock_guard lock{directory().mutex};
    directory().living.erase(serial_);
}

std::shared_ptr<Inbox> Cluster::inboxOf(RuntimeSerial runtime, unsigned shard) noexcept {
    const std::lock_guard lock{directory().mutex};
    const auto found = directory().living.find(runtime);
    return found != directory().living.end() ? found->second->members_[shard].inbox : nullptr;
}

void Cluster::startThreads(const RuntimeOptions& options, const Machine& machine) {
    for (unsigned number = 0; number < shardCount(); ++number) {
        try {
            Config config = options.reactor;
            if (config.helperCpus.empty()) config.helperCpus = plan_.helperCpus;
            if (options.configureShard) options.configureShard(number, config);
            members_[number].thread =
                startThread(fmt::format("pinwheel-{}", number), [this, number, config = std::move(config), &machine] {
                    threadMain(number, config, machine);
                });
        } catch (...) {
            members_[number].startFailure = std::current_exception();
            ready_.count_down(shardCount() - number);
            return;
        }
    }
}

void Cluster::settleThisThread(unsigned number, const Machine& machine) {
    const std::optional<Cpu>& cpu = plan_.shards[number];
    const Result<void> placed = cpu ? machine.pinThisThread(*cpu) : confineThisThread(plan_.sharedCpus);
    if (!cpu) {
        if (!placed) logMessage(LogLevel::Info, fmt::format("shard {} keeps the CPUs that it inherited", number));
        return;
    }
    if (!placed) {
        throw std::system_error{
            placed.error(), fmt::format("cannot pin shard {} to CPU {} (pinning can be turned off)", number, cpu->id)};
    }
    if (const Result<void> near = machine.keepMemoryNear(*cpu); !near) {
        std::call_once(memoryWarning_, [&] {
            logMessage(LogLevel::Warning,
                       "carrying on without binding memory to NUMA nodes: " + near.error().message());
        });
    }
}

void Cluster::threadMain(unsigned number, Config config, const Machine& machine) noexcept {
    Member& member = members_[number];
    std::optional<Reactor> reactor;
    try {
        settleThisThread(number, machine); // first, so that all it allocates is on its own node
        reactor.emplace(std::move(config));
        member.shard = std::make_unique<Shard>(*this, number);
        registerQueueIdler(member.shard->mailbox);
        member.inbox = sharedInbox();
        member.liveStats = sharedLiveStats();
        member.steal.start();
    } catch (...) {
        member.startFailure = std::current_exception();
    }
    ready_.count_down();
    gate_.wait();
    if (!allStarted_ || !reactor) return;

    stallDetector_.attachThisThread(number, member.liveStats);
    currentShard = member.shard.get();
    setStopPartner(currentShard);
    reactor->run();
    stallDetector_.detachThisThread(number);
    member.steal.stop();
    setStopPartner(nullptr);
    reactor.reset();
    currentShard = nullptr;
}

void Cluster::requestStop() noexcept {
    if (stopping_.exchange(true, std::memory_order_relaxed)) return;
    for (Member& member : members_) {
        (void)member.inbox->post(Inbox::Accepts::Work, member.stop);
        member.queuedPosts.close();
    }
}

bool Cluster::cannotBeJoined() const noexcept { return isExitingFromInside() || getpid() != process_; }

void Cluster::join() noexcept {
    if (cannotBeJoined()) return;
    if (currentShard != nullptr && &currentShard->cluster == this) {
        misuse("Runtime::wait, or the destructor,", "was called on one of the runtime's own shards");
    }
    const std::lock_guard lock{joining_};
    for (Member& member : members_) {
        if (member.thread.joinable()) member.thread.join();
    }
    stallDetector_.stop();
    stealSampler_.stop();
}

Cluster::Member& Cluster::memberOrThrow(unsigned shard) {
    if (shard >= shardCount()) refuseShardNumber(shard, shardCount(), "Runtime");
    return members_[shard];
}

Result<void> Cluster::postWhenRoom(unsigned shard, std::move_only_function<void()> errand, Deadline deadline) {
    auto& queued = memberOrThrow(shard).queuedPosts;
    const MaybeYieldAfterIfFiber fairness{"Runtime::postTo"};
    std::monostate token;
    if (const Result<void> room = queued.sendWithoutYield(token, deadline); !room) {
        return room.error() == Error::Closed ? failure(Error::Stopped) : room;
    }
    try {
        return postFromOutside(shard, [&queued, errand = std::move(errand)]() mutable {
            (void)queued.tryReceive();
            errand();
        });
    } catch (...) {
        (void)queued.tryReceive();
        throw;
    }
}

void Cluster::startSamplingSteal() {
    std::vector<const StealMeter*> meters;
    meters.reserve(shardCount());
    for (const Member& member : members_) meters.push_back(&member.steal);
    stealSampler_.start(meters, plan_.helperCpus);
}

LoadReading Cluster::load(unsigned shard) noexcept {
    const LiveStats& liveStats = *members_[shard].liveStats;
    const auto [totals, phase] = liveStats.accounting.peek(liveStats.cycleCounter);
    const auto time = [&](Cycles cycles) {
        return saturate(std::chrono::duration<double>{static_cast<double>(cycles) /
                                                      static_cast<double>(liveStats.cycleCounter.perSecond)});
    };
    const auto [busy, spin, sleep] = totals;
    return {time(busy), time(busy + spin + sleep), stealSampler_.recentRatio(shard), phase == Phase::Busy};
}

Utilization Cluster::utilization() const {
    Utilization view;
    view.shards.reserve(shardCount());
    for (unsigned number = 0; number < shardCount(); ++number) {
        const std::optional<Cpu>& cpu = plan_.shards[number];
        const Member& member = members_[number];
        view.shards.push_back({.shard = number,
                               .cpu = cpu ? std::optional{cpu->id} : std::nullopt,
                               .stats = member.liveStats->snapshot(),
                               .steal = member.steal.read(),
                               .node = cpu ? std::optional{cpu->node} : std::nullopt,
                               .messagesIn = member.shard->mailbox.received(),
                               .messagesOut = member.shard->mailbox.sent(),
                               .connections = member.shard->connections.get()});
        view.total = view.total + view.shards.back().stats;
    }
    return view;
}

} // namespace pinwheel::detail
