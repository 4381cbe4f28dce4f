#include "tunnel.hpp"

#include <pinwheel/core.hpp>

#include <array>

using namespace pinwheel;

namespace proxy {
namespace {

/// One direction may be silent for as long as the other is not, so both share `silenceEnds`.
Result<void> copyUntilEnd(AnyStream& from, AnyStream& to, Duration timeout, Deadline& silenceEnds) {
    std::array<char, 16384> buffer;
    for (;;) {
        const Result<std::size_t> count = from.read(buffer, silenceEnds);
        const bool otherWasActive = !count && count.error() == std::errc::timed_out && now() < silenceEnds.when();
        if (otherWasActive) continue;
        if (!count) return failure(count.error());
        if (*count == 0) return to.shutdownWrite(timeout);
        silenceEnds = timeout;
        PINWHEEL_TRY(to.writeAll({buffer.data(), *count}, timeout));
    }
}

} // namespace

void tunnel(AnyStream client, AnyStream upstream, Duration timeout) {
    Deadline silenceEnds = timeout;
    Scope directions;
    directions.spawn([&] { return copyUntilEnd(client, upstream, timeout, silenceEnds); });
    directions.spawn([&] { return copyUntilEnd(upstream, client, timeout, silenceEnds); });
    (void)directions.join(); // after a failure, closing both is all that either end can be told
}

} // namespace proxy
