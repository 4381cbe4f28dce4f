#pragma once

#include <pinwheel/core/detail/sched/group_id.hpp>

#include <compare>
#include <cstdint>

namespace pinwheel::detail {

/// Names work that is queued for helper threads. Tickets sort by group, and then by age.
struct HelperTicket {
    GroupId group;
    std::uint64_t number;

    auto operator<=>(const HelperTicket&) const = default;
};

} // namespace pinwheel::detail
