#pragma once

#include "http/refusal.hpp"

#include <pinwheel/net/address.hpp>

#include <cstddef>
#include <string_view>

namespace pinwheel::detail {

/// Where one request comes from. A protocol implements this to give the body without its framing.
///
/// The body is pulled, one piece at a time. So the protocol need read, or ask the client for, no more than is wanted.
class BodySource {
public:
    /// The next piece of the body, valid until the next call. An empty piece is the end. Refuses a body that is
    /// malformed or late, and gives `clientHasGone` for one that is cut short. After the end or a refusal it is not
    /// called again. Waits.
    ///
    /// The caller will accept at most `room` more bytes, and checks that itself. A source that learns from the framing
    /// that more will come gives `bodyTooLarge`, without waiting for the bytes.
    [[nodiscard]] virtual Refusable<std::string_view> nextPiece(std::size_t room) = 0;

    /// Never waits; any thread that the handler waits for.
    [[nodiscard]] virtual Address peerAddress() const noexcept = 0;

protected:
    ~BodySource() = default;
};

} // namespace pinwheel::detail
