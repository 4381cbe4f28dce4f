#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <cstdint>

namespace pinwheel::detail {

/// A client can send frames that cost work and achieve nothing, without end: pings, settings, empty data, or requests
/// that it resets at once. So each frame that comes costs one unit, and units come back only with what is useful, and
/// slowly with time. A client that runs out is flooding. A plain value.
class FrameBudget {
public:
    explicit FrameBudget(std::uint32_t maxStreams) noexcept : most_{2000 + 4 * std::int64_t{maxStreams}} {}

    /// False if there is nothing left. The clock is read only then.
    [[nodiscard]] bool spendOnFrame() noexcept {
        if (left_ == 0) {
            const Clock::time_point time = now();
            earn((time - refilled_) / timePerUnit);
            refilled_ = time;
        }
        if (left_ == 0) return false;
        --left_;
        return true;
    }

    /// Pays for the request's own frames, and for a reset.
    void noteResponse() noexcept { earn(8); }
    /// Of either direction. Pays for the frame, the updates of two windows, and a ping that measures the link.
    void noteData() noexcept { earn(4); }

private:
    static constexpr Duration timePerUnit = std::chrono::milliseconds{5};

    void earn(std::int64_t units) noexcept { left_ = std::min(left_ + units, most_); }

    std::int64_t most_;
    std::int64_t left_ = most_;
    Clock::time_point refilled_ = now();
};

} // namespace pinwheel::detail
