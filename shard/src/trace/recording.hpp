#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace pinwheel::detail {

/// One shard's part of a recording. Its shard may still append to the track, but nothing here changes.
struct ShardRecording {
    std::optional<unsigned> cpu;
    CycleCounter counter;
    std::shared_ptr<TraceTrack> track;
    Cycles start = 0;
    Cycles end = 0;

    // As they were at the start. They last until the shard gets to the request to record.
    Phase firstPhase = Phase::Off;
    ActivityId firstActivity = ActivityId::Loop;

    // As they were a moment after the end.
    std::size_t eventCount = 0;
    std::uint64_t droppedCount = 0;
    ActivityId lastActivity = ActivityId::Loop;

    /// From the start of the recording. A time outside the recording gives its nearest end.
    [[nodiscard]] Duration offsetOf(Cycles time) const noexcept {
        return CycleRate{counter}.toDuration(std::clamp(time, start, end) - start);
    }
};

/// The inside of a Trace.
struct Recording {
    std::vector<ShardRecording> shards;
};

} // namespace pinwheel::detail
