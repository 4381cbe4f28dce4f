#include "server/acceptor.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/wait_any.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// No event says that a descriptor or room for a connection has come free, so a timer paces the retries.
class BackOff {
public:
    /// Each sleep is twice as long as the last, within bounds.
    void sleep() {
        pause_ = std::clamp<Duration>(pause_ * 2, std::chrono::milliseconds{1}, std::chrono::milliseconds{32});
        sleepFor(pause_);
    }
    void reset() noexcept { pause_ = {}; }

private:
    Duration pause_{};
};

} // namespace

Acceptor::Acceptor(TcpListener listener, SchedulingGroup group, Balancer balancer, const HandOver& handOver,
                   DescriptorReserve& reserve)
    : listener_{std::move(listener)}, balancer_{std::move(balancer)}, handOver_{handOver}, reserve_{reserve},
      fiber_{spawn(group, "acceptor", [this] { acceptForEver(); })} {}

Acceptor::~Acceptor() {
    const CancelShield shield;
    fiber_ = {}; // cancels the fiber, and waits for it
    if (!StreamAccess::isAdopted(listener_)) handOverQueued();
}

void Acceptor::handOverQueued() {
    StreamAccess::socketOf(listener_).readiness().askKernelAgain(input);
    constexpr int mostQueued = 65536; // so that a flood of clients cannot keep this going
    for (int i = 0; i < mostQueued; ++i) {
        try {
            const bool handedOver = handOverOneQueued();
            if (!handedOver) return;
        } catch (const std::bad_alloc&) {
            warn(std::make_error_code(std::errc::not_enough_memory));
        }
    }
}

bool Acceptor::handOverOneQueued() {
    maybeYieldBefore("TcpServer::stop", Cost::SystemCall);
    if (!balancer_.hasRoom()) return false;
    auto connection = StreamAccess::tryAccept(listener_);
    if (!connection || !*connection) return false;
    handOver_(balancer_.choose(), {std::move(**connection)});
    return true;
}

void Acceptor::acceptForEver() {
    resetCurrentActivity(); // whatever made the server, accepting is not its work
    BackOff backOff;
    for (;;) {
        const Result<void> handedOver = acceptAndHandOver();
        if (handedOver) {
            backOff.reset();
        } else {
            warn(handedOver.error());
            backOff.sleep();
        }
    }
}

Result<void> Acceptor::acceptAndHandOver() {
    try {
        awaitRoom();
        DetachedConnection connection = PINWHEEL_TRY(accept());
        BackOff backOff;
        while (!balancer_.hasRoom()) backOff.sleep(); // the room may have gone meanwhile
        handOver_(balancer_.choose(), {std::move(connection)});
        return {};
    } catch (const std::bad_alloc&) {
        return failure(std::errc::not_enough_memory);
    }
}

void Acceptor::awaitRoom() {
    BackOff backOff;
    while (!balancer_.hasRoom()) {
        if (listener_.isReadable()) {
            backOff.sleep();
        } else {
            (void)waitAny({listener_}); // with no deadline it cannot fail
        }
    }
}

Result<DetachedConnection> Acceptor::accept() {
    // For an `accept` that finds nobody, the kernel still makes a socket and frees it. Asking is cheaper, and after a
    // "no" the listener waits for epoll without trying.
    (void)listener_.isReadable();
    for (;;) {
        Result<DetachedConnection> connection = StreamAccess::accept(listener_, {});
        if (connection || connection.error() != Error::DescriptorLimit) return connection;
        const bool freedOne = reserve_.release();
        if (!freedOne) return connection;

        // At the limit the kernel refuses whether or not a client is queued, so this try may find none.
        Result<std::optional<DetachedConnection>> withSpare = StreamAccess::tryAccept(listener_);
        if (withSpare && *withSpare) return std::move(**withSpare);
        reserve_.refill();
        if (!withSpare) return failure(withSpare.error());
    }
}

void Acceptor::warn(std::error_code error) noexcept {
    if (now() < quietUntil_) return;
    quietUntil_ = now() + std::chrono::seconds{10};
    logMadeMessage(LogLevel::Warning, [&] {
        return "cannot accept on " + listener_.localAddress().toString() + " for now: " + error.message();
    });
}

} // namespace pinwheel::detail
