#include "http/parking.hpp"

#include <new>

namespace pinwheel::detail {
namespace {

/// A drain ends the wait even if there is input, but a request that has begun to arrive must still be served.
bool requestHasBegun(Transport& transport) {
    if (transport.isReadable()) return true;
#ifdef PINWHEEL_TLS
    const TlsStream* secure = transport.tls();
    if (secure != nullptr && transport.server().mayHaveGrace()) return StreamAccess::holdsPartOfRecord(*secure);
#endif
    return false;
}

} // namespace

std::unique_ptr<ParkedHttp> ParkedHttp::tryMake(Transport& transport, const IdleState& idle,
                                                std::string_view unread) noexcept {
    try {
        auto copy = unread.empty() ? nullptr : std::make_unique<std::string>(unread);
        return std::make_unique<ParkedHttp>(std::move(transport), idle, std::move(copy));
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

IdleEnd awaitInputOrPark(Transport& transport, IdleState& idle, Duration timeout) {
    constexpr std::chrono::milliseconds silenceBeforeParking{100};
    const Clock::time_point start = now();
    if (!idle.until) idle.until = saturatingAdd(start, timeout);
    const Deadline until = *idle.until;

    Result<void> arrived = transport.awaitRequest(earlierOf(until, start + silenceBeforeParking));
    if (!arrived && arrived.error() == std::errc::timed_out) [[unlikely]] {
        const bool epollWillTell = transport.readiness().inputState() == SocketReadiness::Input::Empty;
        if (epollWillTell && mayPark(transport) && !hasPassed(until)) {
            std::unique_ptr<ParkedHttp> parked = ParkedHttp::tryMake(transport, idle);
            if (parked) return {.parked = std::move(parked)};
        }
        arrived = transport.awaitRequest(until);
    }
    if (arrived) return {.hasInput = true};
    return {.hasInput = arrived.error() == Error::Stopped && requestHasBegun(transport)};
}

} // namespace pinwheel::detail
