#include "http/h2/lingering.hpp"

#include <array>
#include <memory>

namespace pinwheel::detail {
namespace {

constexpr Duration lingeringRound = std::chrono::seconds{2};

enum class Lingering : std::uint8_t { Closed, Silent, StillSending };

/// Discards input for one round. Waits.
Lingering discardForRound(Transport& transport) {
    const auto discarded = std::make_unique_for_overwrite<std::array<char, 16384>>();
    const Deadline end = lingeringRound;
    Lingering client = Lingering::Silent;
    while (!hasPassed(end)) {
        const Result<std::size_t> count = transport.read(*discarded, end);
        if (!count && hasPassed(end)) break;
        if (!count || *count == 0) return Lingering::Closed;
        client = Lingering::StillSending;
    }
    return client;
}

} // namespace

void closeOnceDelivered(Transport& transport, Duration writeTimeout) {
    const Result<void> halfClosed = transport.shutdownWrite(writeTimeout);
    std::size_t unsent = unsentBytesOf(transport.fd());
    Deadline patience = writeTimeout;
    while (halfClosed && !hasPassed(patience)) {
        const Lingering client = discardForRound(transport);
        if (client == Lingering::Closed || (client == Lingering::Silent && unsent == 0)) break;
        const std::size_t before = std::exchange(unsent, unsentBytesOf(transport.fd()));
        if (unsent < before) patience = writeTimeout;
    }
    transport.close();
}

} // namespace pinwheel::detail
