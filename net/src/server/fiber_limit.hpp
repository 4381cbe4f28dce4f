#pragma once

#include <pinwheel/core/reactor.hpp>

#include <cstdint>

namespace pinwheel::detail {

/// Nothing tells when a fiber has come free, so what waits for one tries again this often.
inline constexpr std::chrono::milliseconds fiberRetryInterval{5};

/// Whether a shard of the caller's runtime that has `liveFibers` can give a connection one more. The last eighth is
/// kept for the calls and children of the connections that are being served.
[[nodiscard]] inline bool hasFiberToSpare(std::uint64_t liveFibers) noexcept {
    const std::size_t limit = theReactor().config().maxFibers;
    return liveFibers < limit - limit / 8;
}

} // namespace pinwheel::detail
