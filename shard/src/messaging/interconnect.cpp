#include "messaging/interconnect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

/// There is a ring for each ordered pair of shards that talks, so by default the rings shrink as the shards get many.
unsigned chooseRingCapacity(unsigned shards, std::optional<unsigned> wanted) {
    const unsigned capacity = wanted.value_or(std::clamp(std::bit_floor(4096 / shards), 16U, 256U));
    if (capacity < 2 || capacity > 65536 || !std::has_single_bit(capacity)) {
        throw std::invalid_argument{
            fmt::format("ringCapacity is {}; it must be a power of two from 2 to 65536", capacity)};
    }
    return capacity;
}

} // namespace

Interconnect::Interconnect(unsigned shards, std::optional<unsigned> wantedRingCapacity)
    : ringCapacity{chooseRingCapacity(shards, wantedRingCapacity)}, doorbells(shards), quiescence{doorbells} {}

} // namespace pinwheel::detail
