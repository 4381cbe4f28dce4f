#pragma once

#include "http/h1/transport.hpp"
#include "http/peer.hpp"

#include <pinwheel/core/reactor.hpp>

#include <optional>

namespace pinwheel::detail {

/// The Peer of HTTP/1, where a request's client is the connection's. Epoll reports the end of the input even while
/// pipelined requests are unread, so nothing has to be read to learn that the client has gone.
class ConnectionPeer final : public Peer, NonCopyable {
public:
    explicit ConnectionPeer(Transport& transport) noexcept : transport_{transport} {}

    /// The kernel is asked once for each connection. Other threads may ask at the same time, so they leave the copy
    /// alone.
    [[nodiscard]] Address address() const noexcept override {
        if (!hasReactor() || &theReactor() != &reactor_) return peerAddressOf(transport_.fd());
        if (!address_) address_ = peerAddressOf(transport_.fd());
        return *address_;
    }
    [[nodiscard]] const TlsStream* tls() const noexcept override { return transport_.tls(); }
    [[nodiscard]] bool hasGone() override { return transport_.readiness().peerHasHungUp(); }
    [[nodiscard]] bool serverDrains() override { return StreamAccess::serverOf(transport_.tcp()).pollDrain(); }
    void cancelWhenGone(EnteredScope* scope) noexcept override { transport_.readiness().cancelOnHangUp(scope); }

private:
    Transport& transport_;
    const Reactor& reactor_ = theReactor();
    mutable std::optional<Address> address_;
};

} // namespace pinwheel::detail
