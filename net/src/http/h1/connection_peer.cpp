#include "http/h1/connection_peer.hpp"

namespace pinwheel::detail {

/// The kernel is asked once for each connection. Other threads may ask at the same time, so they leave the copy alone.
Address ConnectionPeer::address() const noexcept {
    if (!hasReactor() || &theReactor() != &reactor_) return peerAddressOf(transport_.fd());
    if (!address_) address_ = peerAddressOf(transport_.fd());
    return *address_;
}

void ConnectionPeer::cancelWhenGone(EnteredScope* scope) noexcept {
    scope_ = scope;
    transport_.readiness().setListener(scope != nullptr ? this : nullptr);
    if (scope != nullptr) onInput();
}

void ConnectionPeer::onInput() noexcept {
    if (hasGone()) scope_->cancel();
}

bool ConnectionPeer::hasClosedTls() {
#ifdef PINWHEEL_TLS
    TlsStream* secure = transport_.tls();
    if (secure == nullptr) return false;
    std::optional<bool> hasEnded;
    {
        const WaitSet::Pause pause; // data is no answer to this question, and must not keep a waiter awake
        hasEnded = StreamAccess::peekEnd(*secure);
    }
    if (hasEnded == true) noteReady();
    if (!hasEnded) noteWouldBlock(transport_.readiness().waiters(input));
    return hasEnded == true;
#else
    return false;
#endif
}

} // namespace pinwheel::detail
