#pragma once

#include <pinwheel/core/reactor.hpp>
#include <pinwheel/net/detail/socket/socket.hpp>

#include <optional>

namespace pinwheel::detail {

/// The address of a connection's client, for which the kernel is asked only once.
class PeerAddress {
public:
    /// Any thread that a handler waits for. Other threads may ask at the same time, so they leave the copy alone.
    [[nodiscard]] Address of(int fd) const noexcept {
        if (!hasReactor() || &theReactor() != &reactor_) return isFinal_ ? *address_ : peerAddressOf(fd);
        if (!address_) address_ = peerAddressOf(fd);
        return *address_;
    }

    /// For a socket that may close while handlers run. No other thread may be asking.
    void remember(int fd) noexcept {
        if (!address_) address_ = peerAddressOf(fd);
        isFinal_ = true;
    }

private:
    const Reactor& reactor_ = theReactor();
    mutable std::optional<Address> address_;
    bool isFinal_ = false;
};

} // namespace pinwheel::detail
