#pragma once

#include "messaging/doorbell.hpp"
#include "messaging/quiescence.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <optional>
#include <vector>

namespace pinwheel::detail {

/// All that the mailboxes of one runtime share. The rings are not here: each belongs to its sender's Outbox.
struct Interconnect : NonCopyable {
    /// Throws `std::invalid_argument` if `wantedRingCapacity` is set and is not allowed.
    Interconnect(unsigned shards, std::optional<unsigned> wantedRingCapacity);

    const unsigned ringCapacity;
    std::vector<Doorbell> doorbells; ///< One for each shard.
    Quiescence quiescence;
};

} // namespace pinwheel::detail
