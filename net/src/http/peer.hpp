#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/address.hpp>

namespace pinwheel {
class TlsStream;
}

namespace pinwheel::detail {

/// The client of one request, as far as a handler can ask about it. A protocol implements this. No call waits.
class Peer {
public:
    /// Any thread that the handler waits for.
    [[nodiscard]] virtual Address address() const noexcept = 0;
    /// Null unless the request came over TLS.
    [[nodiscard]] virtual const TlsStream* tls() const noexcept = 0;

    /// Whether the server sheds load, and would refuse this request. Once, in the group in which it is to be served.
    [[nodiscard]] virtual bool hasWaitedTooLong() noexcept { return false; }

    // Each answers as a source does: a tick or a `waitAny` that is told "no" sleeps until the answer changes.
    [[nodiscard]] virtual bool hasGone() = 0;
    [[nodiscard]] virtual bool serverDrains() = 0;

    /// Has `scope` cancelled as soon as `hasGone` holds, which may be at once. Null takes the request back.
    virtual void cancelWhenGone(EnteredScope* scope) noexcept = 0;

protected:
    ~Peer() = default;
};

/// A scope of the current fiber that the client's leaving cancels.
class DisconnectScope : NonCopyable {
public:
    /// `current` points to this scope while it lives.
    DisconnectScope(Peer& peer, DisconnectScope*& current) noexcept : peer_{peer}, current_{current} {
        current_ = this;
        peer_.cancelWhenGone(&scope_);
    }
    ~DisconnectScope() {
        peer_.cancelWhenGone(nullptr);
        current_ = nullptr;
    }

    /// Even if that has been withdrawn, since the exception may be on its way by then.
    [[nodiscard]] bool wasCancelled() const noexcept { return scope_.cancelled() || wasWithdrawn_; }

    /// Stops watching. A client may leave the moment that it has its answer, so this also withdraws a cancellation.
    void dismiss() noexcept {
        peer_.cancelWhenGone(nullptr);
        wasWithdrawn_ |= scope_.cancelled();
        scope_.withdrawCancellation();
    }

private:
    Peer& peer_;
    DisconnectScope*& current_;
    EnteredScope scope_{EnteredScope::Kind::Cancellable};
    bool wasWithdrawn_ = false;
};

} // namespace pinwheel::detail
