#include <pinwheel/shard/trace.hpp>

#include "runtime/runtime_parts.hpp"
#include "trace/recording.hpp"

#include <pinwheel/shard/detail/observe/runtime_view.hpp>

#include <fmt/chrono.h>

#include <stdexcept>

namespace pinwheel {
namespace detail {
namespace {

void requireWithinLimits(const TraceOptions& options) {
    constexpr std::size_t mostEvents = 100'000'000;
    if (options.duration <= Duration::zero() || options.duration > TraceOptions::maxDuration) {
        throw std::invalid_argument{fmt::format("TraceOptions::duration is {}; it must be above 0, and at most {}",
                                                options.duration, TraceOptions::maxDuration)};
    }
    if (options.maxEvents > mostEvents) {
        throw std::invalid_argument{
            fmt::format("TraceOptions::maxEvents is {}; it must be at most {}", options.maxEvents, mostEvents)};
    }
}

/// Has the shard record on `track`, or with none no longer. A stuck shard gets to that late, so the request does not
/// keep the track's memory.
void assignTrack(RuntimeParts& runtime, unsigned shard, std::weak_ptr<TraceTrack> track) {
    auto assign = [track = std::move(track)] { setTrace(track.lock()); };
    (void)runtime.inboxes.inbox(shard)->post(Inbox::Accepts::WakeUps, std::move(assign)); // refused if it has ended
}

/// The runtime's one recording, for as long as this lives.
class Recorder : NonCopyable {
public:
    /// The caller has set `runtime.isRecording`.
    explicit Recorder(RuntimeParts& runtime) noexcept : runtime_{runtime} {}
    ~Recorder() {
        for (unsigned shard = 0; shard < shardsStarted_; ++shard) stop(shard);
        runtime_.isRecording = false;
    }

    void start(std::size_t maxEvents) {
        const std::size_t blocks = (maxEvents + TraceMemory::eventsPerBlock - 1) / TraceMemory::eventsPerBlock;
        const auto memory = std::make_shared<TraceMemory>(std::max<std::size_t>(blocks, runtime_.shardCount()));
        for (unsigned shard = 0; shard < runtime_.shardCount(); ++shard) {
            const std::optional<Cpu>& cpu = runtime_.plan.shards[shard];
            recording_.shards.push_back({.cpu = cpu ? std::optional{cpu->id} : std::nullopt,
                                         .counter = runtime_.loadMonitor.liveStats(shard)->cycleCounter,
                                         .track = std::make_shared<TraceTrack>(memory)});
        }
        markStart();
        for (ShardRecording& shard : recording_.shards) {
            const LiveStats& liveStats = *runtime_.loadMonitor.liveStats(shardsStarted_);
            shard.firstPhase = liveStats.accounting.peek(shard.counter).phase;
            shard.firstActivity = liveStats.runningActivity.load(std::memory_order_acquire);
            assignTrack(runtime_, shardsStarted_, shard.track);
            ++shardsStarted_;
        }
    }

    [[nodiscard]] Recording finish(Duration duration) noexcept {
        for (unsigned number = 0; number < runtime_.shardCount(); ++number) {
            ShardRecording& shard = recording_.shards[number];
            const LiveStats& liveStats = *runtime_.loadMonitor.liveStats(number);
            shard.end = shard.start + CycleRate{shard.counter}.toCycles(duration);
            // What is running comes first, so that if it ends meanwhile, the track has that.
            shard.lastActivity = liveStats.runningActivity.load(std::memory_order_acquire);
            shard.droppedCount = shard.track->dropped();
            shard.eventCount = shard.track->size();
        }
        return std::move(recording_);
    }

private:
    /// Shards that have the same counter get the same reading, so that an arrow between them never points back.
    void markStart() noexcept {
        const CycleCounter& usual = recording_.shards.front().counter;
        const Cycles time = usual.read();
        for (ShardRecording& shard : recording_.shards)
            shard.start = shard.counter.read == usual.read ? time : shard.counter.read();
    }

    void stop(unsigned shard) noexcept {
        try {
            assignTrack(runtime_, shard, {});
        } catch (const std::bad_alloc&) {
            logMessage(LogLevel::Warning, "out of memory, so a shard goes on tracing until the next trace ends");
        }
    }

    RuntimeParts& runtime_;
    Recording recording_;
    unsigned shardsStarted_ = 0;
};

void sleepAsCallerCan(Duration length, bool isFiber) {
    if (isFiber) {
        sleepFor(length);
        return;
    }
    const Clock::time_point end = realNow() + length;
    for (Duration left = length; left > Duration::zero(); left = end - realNow()) platform().sleep(left);
}

} // namespace

Result<Trace> RuntimeView::recordTrace(const TraceOptions& options) const {
    const bool isFiber = waitsAsFiber("recordTrace");
    requireWithinLimits(options);
    const bool wasRecording = parts_->isRecording.exchange(true);
    if (wasRecording) return failure(std::errc::device_or_resource_busy);

    Recorder recorder{*parts_};
    recorder.start(options.maxEvents);
    sleepAsCallerCan(options.duration, isFiber);
    return Trace{std::make_shared<Recording>(recorder.finish(options.duration))};
}

} // namespace detail

Result<Trace> recordTrace(const Runtime& runtime, const TraceOptions& options) {
    return detail::RuntimeView{runtime}.recordTrace(options);
}

std::uint64_t Trace::eventCount() const noexcept {
    std::uint64_t count = 0;
    for (const detail::ShardRecording& shard : recording_->shards) count += shard.eventCount;
    return count;
}

std::uint64_t Trace::droppedCount() const noexcept {
    std::uint64_t count = 0;
    for (const detail::ShardRecording& shard : recording_->shards) count += shard.droppedCount;
    return count;
}

} // namespace pinwheel
