#pragma once

#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <optional>

namespace pinwheel::detail {

/// Tells a dead peer from one that has nothing to say: half way through a silence it is pinged, and it has the other
/// half to answer. That half counts from the ping, since nobody pings while the socket is not received from. A plain
/// value, with no clock.
class SilenceWatch {
public:
    enum class Verdict : std::uint8_t { Wait, Ping, Dead };

    SilenceWatch(Duration timeout, Clock::time_point start) noexcept
        : half_{timeout == Duration::max() ? timeout : timeout / 2}, since_{start} {}

    void noteSignOfLife(Clock::time_point time) noexcept {
        since_ = time;
        hasPinged_ = false;
    }

    [[nodiscard]] Verdict judge(Clock::time_point time) noexcept {
        if (time < nextCheck()) return Verdict::Wait;
        if (hasPinged_) return Verdict::Dead;
        since_ = time;
        hasPinged_ = true;
        return Verdict::Ping;
    }
    [[nodiscard]] Clock::time_point nextCheck() const noexcept { return saturatingAdd(since_, half_); }

private:
    Duration half_;
    Clock::time_point since_;
    bool hasPinged_ = false;
};

} // namespace pinwheel::detail
