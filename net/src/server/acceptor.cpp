#include "server/acceptor.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// No event says that a descriptor or a place has come free, so after a refusal a timer paces the retries.
void backOff(Duration& pause) {
    pause = std::clamp<Duration>(pause * 2, std::chrono::milliseconds{1}, std::chrono::milliseconds{32});
    sleepFor(pause);
}

} // namespace

Acceptor::Acceptor(TcpListener listener, Balancer balancer, std::shared_ptr<ServerLink> link,
                   DescriptorReserve& reserve)
    : listener_{std::move(listener)}, balancer_{std::move(balancer)}, link_{std::move(link)}, reserve_{reserve},
      fiber_{spawn("acceptor", [this] { acceptForEver(); })} {}

Acceptor::~Acceptor() {
    const CancelShield shield;
    fiber_ = {};
    StreamAccess::socketOf(listener_).readiness().askKernelAgain(input); // epoll may not have told of the last ones
    constexpr int mostQueued = 65536;                                    // so that a flood cannot keep this going
    for (int i = 0; i < mostQueued; ++i) {
        try {
            if (!handOverOneQueued()) return;
        } catch (const std::bad_alloc&) {
            warn(std::make_error_code(std::errc::not_enough_memory));
        }
    }
}

bool Acceptor::handOverOneQueued() {
    maybeYieldBefore("TcpServer::stop", Cost::SystemCall);
    auto connection = StreamAccess::tryAccept(listener_);
    if (!connection || !*connection || !balancer_.hasRoom()) return false;
    link_->handOver(balancer_.choose(), std::move(**connection));
    return true;
}

void Acceptor::acceptForEver() {
    for (Duration pause{};;) {
        if (const Result<void> served = acceptAndHandOver(); served) {
            pause = {};
        } else {
            warn(served.error());
            backOff(pause);
        }
    }
}

Result<void> Acceptor::acceptAndHandOver() {
    try {
        Result<DetachedConnection> connection = accept();
        if (!connection) return failure(connection.error());
        for (Duration pause{}; !balancer_.hasRoom();) backOff(pause);
        link_->handOver(balancer_.choose(), std::move(*connection));
        return {};
    } catch (const std::bad_alloc&) {
        return failure(std::errc::not_enough_memory);
    }
}

Result<DetachedConnection> Acceptor::accept() {
    for (;;) {
        Result<DetachedConnection> connection = StreamAccess::accept(listener_, {});
        if (connection || connection.error() != Error::DescriptorLimit || !reserve_.release()) return connection;

        // The kernel refuses at the limit whether or not anybody is connecting.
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
