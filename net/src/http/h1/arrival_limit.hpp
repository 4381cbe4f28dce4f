#pragma once

#include "http/refusal.hpp"
#include "http/transport.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <cstddef>

namespace pinwheel::detail {

/// The time by which a head or a body must have arrived.
///
/// A read times out only when it would wait, so a client that always has more ready would never meet the deadline. But
/// what arrived in time is no timeout, however late the shard comes to read it. So once the time is up, only as much
/// more may be read as had been received by then.
class ArrivalLimit {
public:
    ArrivalLimit(Duration timeout, const Transport& transport) noexcept : deadline_{timeout}, transport_{transport} {}

    [[nodiscard]] Deadline deadline() const noexcept { return deadline_; }
    void noteRead(std::size_t count) noexcept {
        hasRead_ = true;
        lateBytesLeft_ -= std::min(count, lateBytesLeft_);
    }
    /// Before each read. Most requests need only one read, and so never pay for a look at the clock.
    void checkTime() noexcept {
        if (!hasRead_ || timeIsUp_ || !hasPassed(deadline_)) return;
        timeIsUp_ = true;
        lateBytesLeft_ = transport_.mostBytesUnread();
    }
    [[nodiscard]] bool allowsAnotherRead() const noexcept { return !timeIsUp_ || lateBytesLeft_ != 0; }

private:
    Deadline deadline_;
    const Transport& transport_;
    bool hasRead_ = false;
    bool timeIsUp_ = false;
    std::size_t lateBytesLeft_ = 0; ///< How much more may be read, once the time is up.
};

/// Adds at least one byte to the stream's buffer, or refuses the request as late, or gives `clientHasGone`. Waits.
[[nodiscard]] inline Refusable<> receiveMore(HttpStream& stream, ArrivalLimit& limit, Deadline deadline = {}) {
    limit.checkTime();
    if (!limit.allowsAnotherRead()) return requestIsLate;
    const Result<std::size_t> count = stream.fill(earlierOf(limit.deadline(), deadline));
    if (!count && count.error() == std::errc::timed_out) return requestIsLate;
    if (!count || *count == 0) return clientHasGone;
    limit.noteRead(*count);
    return {};
}

} // namespace pinwheel::detail
