#include "acceptor.hpp"

#include <pinwheel/core/log.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// No event says that a descriptor or a place has come free, so after a refusal a timer paces the retries.
void backOff(Duration& pause) {
    pause = std::clamp<Duration>(pause * 2, std::chrono::milliseconds{1}, std::chrono::milliseconds{32});
    sleepFor(pause);
}

} // namespace

Acceptor::Acceptor(TcpListener listener, Balancer balancer, std::shared_ptr<ServerLink> link)
    : listener_{std::move(listener)}, balancer_{std::move(balancer)}, link_{std::move(link)},
      fiber_{spawn("acceptor", [this] { acceptForEver(); })} {}

Acceptor::~Acceptor() {
    fiber_ = {};
    StreamAccess::socketOf(listener_).state()->input.set(); // epoll may not have told of the last ones
    constexpr int mostQueued = 65536;                       // so that a flood cannot keep this going
    for (int i = 0; i < mostQueued && balancer_.hasRoom(); ++i) {
        auto connection = StreamAccess::tryAccept(listener_);
        if (!connection || !*connection) break;
        link_->handOver(balancer_.choose(), std::move(**connection));
    }
}

void Acceptor::acceptForEver() {
    for (Duration pause{};;) {
        Result<LooseConnection> connection = StreamAccess::accept(listener_, {});
        if (!connection) {
            warn(connection.error());
            backOff(pause);
            continue;
        }
        while (!balancer_.hasRoom()) backOff(pause);
        link_->handOver(balancer_.choose(), std::move(*connection));
        pause = {};
    }
}

void Acceptor::warn(std::error_code error) {
    if (now() < quietUntil_) return;
    quietUntil_ = now() + std::chrono::seconds{10};
    logMessage(LogLevel::Warning,
               "cannot accept on " + listener_.localAddress().toString() + " for now: " + error.message());
}

} // namespace pinwheel::detail
