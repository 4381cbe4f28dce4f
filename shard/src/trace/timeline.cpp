#include "trace/timeline.hpp"

#include "messaging/call_flows.hpp"

#include <algorithm>
#include <tuple>

namespace pinwheel::detail {
namespace {

using Kind = TraceEvent::Kind;

struct PhaseStart {
    Duration time;
    Phase phase;
};

struct ActivityEnd {
    Duration time;
    ActivityId activity;
};

std::vector<PhaseStart> phaseStartsOf(const ShardRecording& shard) {
    std::vector<PhaseStart> starts{{Duration::zero(), shard.firstPhase}};
    shard.track->forEach(shard.eventCount, [&](const TraceEvent& event) {
        if (event.kind != Kind::PhaseBegan) return;
        const Duration time = shard.offsetOf(event.time);
        const auto phase = static_cast<Phase>(event.value);
        while (!starts.empty() && starts.back().time >= time) starts.pop_back(); // the loop has corrected itself
        if (starts.empty() || starts.back().phase != phase) starts.push_back({time, phase});
    });
    return starts;
}

std::vector<ActivityEnd> activityEndsOf(const ShardRecording& shard) {
    std::vector<ActivityEnd> ends;
    shard.track->forEach(shard.eventCount, [&](const TraceEvent& event) {
        if (ends.empty()) ends.push_back({shard.offsetOf(event.time), shard.firstActivity});
        if (event.kind != Kind::ActivityEnded) return;
        ends.push_back({shard.offsetOf(event.time), static_cast<ActivityId>(event.value)});
    });
    if (shard.droppedCount == 0) ends.push_back({Duration::max(), shard.lastActivity});
    return ends;
}

/// One end of an arrow, whose other end is yet to be found.
struct FlowMark {
    std::uint64_t name;
    Duration time;
    Kind kind;
    unsigned shard;
};

std::vector<FlowMark> flowMarksOf(const Recording& recording) {
    std::vector<FlowMark> marks;
    for (unsigned number = 0; number < recording.shards.size(); ++number) {
        const ShardRecording& shard = recording.shards[number];
        shard.track->forEach(shard.eventCount, [&](const TraceEvent& event) {
            const bool isFlow = event.kind == Kind::FlowBegan || event.kind == Kind::FlowEnded;
            if (!isFlow || event.time >= shard.end) return;
            marks.push_back({event.value, shard.offsetOf(event.time), event.kind, number});
        });
    }
    return marks;
}

} // namespace

Duration endOfTrack(const ShardRecording& shard) {
    if (shard.droppedCount == 0) return shard.offsetOf(shard.end);
    return activityEndsOf(shard).back().time; // a track that has dropped events has others
}

std::vector<TraceSpan> spansOf(const ShardRecording& shard) {
    const std::vector<PhaseStart> phases = phaseStartsOf(shard);
    const std::vector<ActivityEnd> activities = activityEndsOf(shard);
    const Duration trackEnd = endOfTrack(shard);

    std::vector<TraceSpan> spans;
    auto activity = activities.begin();
    for (auto phase = phases.begin(); phase != phases.end(); ++phase) {
        const Duration phaseEnd = phase + 1 != phases.end() ? std::min(phase[1].time, trackEnd) : trackEnd;
        Duration start = phase->time;
        while (start < phaseEnd) {
            while (activity->time <= start) ++activity; // the last one reaches the track's end
            const Duration end = phase->phase == Phase::Busy ? std::min(activity->time, phaseEnd) : phaseEnd;
            if (phase->phase != Phase::Off) spans.push_back({start, end, phase->phase, activity->activity});
            start = end;
        }
    }
    return spans;
}

std::vector<TraceArrow> arrowsOf(const Recording& recording) {
    // A name is used again once its flow has ended. So each end belongs to the beginning just before it.
    std::vector<FlowMark> marks = flowMarksOf(recording);
    std::ranges::sort(marks, {}, [](const FlowMark& mark) { return std::tuple{mark.name, mark.time, mark.kind}; });

    std::vector<TraceArrow> arrows;
    for (std::size_t index = 1; index < marks.size(); ++index) {
        const FlowMark& from = marks[index - 1];
        const FlowMark& to = marks[index];
        if (from.name != to.name || from.kind != Kind::FlowBegan || to.kind != Kind::FlowEnded) continue;
        arrows.push_back({{from.time, from.shard}, {to.time, to.shard}, namesReply(from.name)});
    }
    return arrows;
}

} // namespace pinwheel::detail
