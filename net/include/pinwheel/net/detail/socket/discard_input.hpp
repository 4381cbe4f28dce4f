#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace pinwheel::detail {

/// What a peer did while its input was discarded.
enum class Lingering : std::uint8_t { Closed, Silent, StillSending };

/// Reads and drops input until its end, an error or the deadline. Waits.
template <typename S>
    requires requires(S& stream, std::span<char> buffer) { stream.read(buffer, Deadline{}); }
Lingering discardInput(S& stream, Deadline deadline) {
    const auto discarded = std::make_unique_for_overwrite<std::array<char, 16384>>();
    Lingering peer = Lingering::Silent;
    while (now() < deadline.when()) {
        const Result<std::size_t> count = stream.read(*discarded, deadline);
        if (!count && now() >= deadline.when()) break;
        if (!count || *count == 0) return Lingering::Closed;
        peer = Lingering::StillSending;
    }
    return peer;
}

} // namespace pinwheel::detail
