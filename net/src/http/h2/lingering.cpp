#include "http/h2/lingering.hpp"

#include <pinwheel/net/detail/socket/discard_input.hpp>

namespace pinwheel::detail {

void closeOnceDelivered(Transport& transport, Duration writeTimeout) {
    constexpr Duration lingeringRound = std::chrono::seconds{2};
    const Result<void> halfClosed = transport.shutdownWrite(writeTimeout);
    std::size_t unsent = unsentBytesOf(transport.fd());
    Deadline patience = writeTimeout;
    while (halfClosed && !hasPassed(patience)) {
        const Lingering client = discardInput(transport, lingeringRound);
        if (client == Lingering::Closed || (client == Lingering::Silent && unsent == 0)) break;
        const std::size_t before = std::exchange(unsent, unsentBytesOf(transport.fd()));
        if (unsent < before) patience = writeTimeout;
    }
    transport.close();
}

} // namespace pinwheel::detail
