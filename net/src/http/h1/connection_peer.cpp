#include "http/h1/connection_peer.hpp"

namespace pinwheel::detail {

std::shared_ptr<UpgradedTransport> ConnectionPeer::shareForUpgrade() {
    address_.remember(transport_->fd());
    upgraded_ = std::make_shared<UpgradedTransport>(std::move(*transport_));
    transport_ = upgraded_.get();
    return upgraded_;
}

void ConnectionPeer::awaitCloseOfUpgrade() {
    if (!hasUpgraded()) return;
    while (upgraded_->isClosing && upgraded_->fd() != -1)
        (void)upgraded_->readiness().waiters(input).wait({},
                                                         "the close of an upgraded connection"); // the close wakes it
}

void ConnectionPeer::cancelWhenGone(EnteredScope* scope) noexcept {
    scope_ = scope;
    if (hasUpgraded()) return; // the socket may be closed, and the upgrade has taken the listener back
    transport_->readiness().setListener(scope != nullptr ? this : nullptr);
    if (scope != nullptr) onInput();
}

void ConnectionPeer::onInput() noexcept {
    if (hasGone()) scope_->cancel();
}

bool ConnectionPeer::hasClosedTls() {
#ifdef PINWHEEL_TLS
    TlsStream* secure = transport_->tls();
    if (secure == nullptr) return false;
    std::optional<bool> hasEnded;
    {
        const WaitSet::Pause pause; // data is no answer to this question, and must not keep a waiter awake
        hasEnded = StreamAccess::peekEnd(*secure);
    }
    if (hasEnded == true) noteReady();
    if (!hasEnded) noteWouldBlock(transport_->readiness().waiters(input));
    return hasEnded == true;
#else
    return false;
#endif
}

} // namespace pinwheel::detail
