#pragma once

#include "http/refusal.hpp"

#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace pinwheel::detail {

/// How long a route waits for a body.
struct BodyTiming {
    std::optional<Duration> timeout = {}; ///< If empty, the server's.
    bool boundsEachSilence = false;       ///< If not, the timeout is for the whole body.
};

/// Where one request's body comes from. A protocol implements this to give the body without its framing.
///
/// The body is pulled, one piece at a time. So the protocol need read, or ask the client for, no more than is wanted.
class BodySource {
public:
    /// Before the first piece, if at all. Never waits.
    virtual void setTiming(BodyTiming timing) noexcept = 0;

    /// The next piece of the body, valid until the next call. An empty piece is the end. Refuses a body that is
    /// malformed, gives `requestIsLate` at the timeout or the deadline, and `clientHasGone` for a body that is cut
    /// short. After the end, or any refusal but `requestIsLate`, it is not called again. Waits.
    ///
    /// The caller will accept at most `room` more bytes, and checks that itself. A source that learns from the framing
    /// that more will come gives `bodyTooLarge`, without waiting for the bytes.
    [[nodiscard]] virtual Refusable<std::string_view> nextPiece(std::uint64_t room, Deadline deadline) = 0;

protected:
    ~BodySource() = default;
};

} // namespace pinwheel::detail
