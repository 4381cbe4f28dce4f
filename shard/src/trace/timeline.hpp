#pragma once

// Turns the events of a recording into what a viewer draws. Times count from the recording's start.

#include "trace/recording.hpp"

#include <vector>

namespace pinwheel::detail {

/// A stretch in which a shard spun, slept, or was busy with one activity.
struct TraceSpan {
    Duration start;
    Duration end;
    Phase phase;
    ActivityId activity; ///< Only for `Phase::Busy`.
};

/// Where the shard's track ends: with the recording, or at its last event before the memory was used up.
[[nodiscard]] Duration endOfTrack(const ShardRecording& shard);

/// In order, and none overlaps another.
[[nodiscard]] std::vector<TraceSpan> spansOf(const ShardRecording& shard);

struct TraceArrow {
    struct End {
        Duration time;
        unsigned shard;
    };

    End from;
    End to;
    bool isReply;
};

/// Those of which both ends were recorded.
[[nodiscard]] std::vector<TraceArrow> arrowsOf(const Recording& recording);

} // namespace pinwheel::detail
