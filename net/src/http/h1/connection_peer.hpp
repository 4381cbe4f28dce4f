#pragma once

#include "http/h1/peer_address.hpp"
#include "http/peer.hpp"
#include "http/upgraded_stream.hpp"

#include <memory>

namespace pinwheel::detail {

/// The Peer of HTTP/1, where a request's client is the connection's.
///
/// Epoll reports the end of the input even while pipelined requests are unread, so nothing has to be read to learn that
/// the client has gone. But a TLS client may send its closing message and keep the socket open until it has ours. That
/// message is found by peeking, if no unread data lies before it.
class ConnectionPeer final : public Peer, InputListener, NonCopyable {
public:
    explicit ConnectionPeer(Transport& transport) noexcept : transport_{&transport} {}

    [[nodiscard]] Address address() const noexcept override { return address_.of(transport_->fd()); }
    [[nodiscard]] const TlsStream* tls() const noexcept override { return transport_->tls(); }
    [[nodiscard]] bool hasWaitedTooLong() noexcept override { return transport_->server().hasWaitedTooLong(); }
    [[nodiscard]] bool hasGone() override { return transport_->readiness().peerHasHungUp() || hasClosedTls(); }
    [[nodiscard]] bool serverDrains() override { return transport_->server().pollDrain(); }
    void cancelWhenGone(EnteredScope* scope) noexcept override;

    /// Moves the transport out of the connection, to where both this peer and the new protocol can use it.
    [[nodiscard]] std::shared_ptr<UpgradedTransport> shareForUpgrade();
    [[nodiscard]] bool hasUpgraded() const noexcept { return upgraded_ != nullptr; }
    /// After the handler: a connection that is closing in the background still counts, for the drain and for
    /// `maxConnections`. Waits.
    void awaitCloseOfUpgrade();

private:
    /// It answers as a source does.
    [[nodiscard]] bool hasClosedTls();
    void onInput() noexcept override;

    Transport* transport_;
    std::shared_ptr<UpgradedTransport> upgraded_; ///< Where the transport is after an upgrade.
    PeerAddress address_;
    EnteredScope* scope_ = nullptr;
};

} // namespace pinwheel::detail
