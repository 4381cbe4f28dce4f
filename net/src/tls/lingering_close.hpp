#pragma once

// TCP resets a connection that is closed with input unread, or that gets input after its close, and the reset destroys
// all that has not been delivered. A TLS peer sends input that no application asked for: session tickets, key updates
// and its closing message. So a TLS connection discards its input when it closes, and keeps its socket open for as long
// as the peer lacks some of our data.

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

/// What a TLS session knows as it closes.
struct LingerOptions {
    /// Whether the peer had yet to acknowledge some data when the close began.
    bool dataInTransit;
    /// Whether input is so likely to come that a reactor that stops should wait for a moment.
    bool delaysStop;
};

/// Closes a TCP socket that is registered with no reactor, at once or on a fiber of its own. Never waits; any thread.
void lingeringClose(Descriptor socket, const LingerOptions& options) noexcept;

} // namespace pinwheel::detail
