#pragma once

#include "http/h1/transport.hpp"
#include "http/peer.hpp"

#include <pinwheel/core/reactor.hpp>

#include <optional>

namespace pinwheel::detail {

/// The Peer of HTTP/1, where a request's client is the connection's.
///
/// Epoll reports the end of the input even while pipelined requests are unread, so nothing has to be read to learn that
/// the client has gone. But a TLS client may send its closing message and keep the socket open until it has ours. That
/// message is found by peeking, if no unread data lies before it.
class ConnectionPeer final : public Peer, InputListener, NonCopyable {
public:
    explicit ConnectionPeer(Transport& transport) noexcept : transport_{transport} {}

    [[nodiscard]] Address address() const noexcept override;
    [[nodiscard]] const TlsStream* tls() const noexcept override { return transport_.tls(); }
    [[nodiscard]] bool hasWaitedTooLong() noexcept override { return transport_.server().hasWaitedTooLong(); }
    [[nodiscard]] bool hasGone() override { return transport_.readiness().peerHasHungUp() || hasClosedTls(); }
    [[nodiscard]] bool serverDrains() override { return transport_.server().pollDrain(); }
    void cancelWhenGone(EnteredScope* scope) noexcept override;

private:
    /// It answers as a source does.
    [[nodiscard]] bool hasClosedTls();
    void onInput() noexcept override;

    Transport& transport_;
    const Reactor& reactor_ = theReactor();
    mutable std::optional<Address> address_;
    EnteredScope* scope_ = nullptr;
};

} // namespace pinwheel::detail
