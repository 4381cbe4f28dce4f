#include <pinwheel/core/scheduling_group.hpp>

#include "sched/group_table.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {
namespace {

unsigned validatedShares(std::string_view name, long long shares) {
    if (shares < SchedulingGroup::minShares || shares > SchedulingGroup::maxShares) {
        throw std::invalid_argument{fmt::format("scheduling group \"{}\" cannot have {} shares; give from {} to {}",
                                                detail::printable(name), shares, SchedulingGroup::minShares,
                                                SchedulingGroup::maxShares)};
    }
    return static_cast<unsigned>(shares);
}

detail::GroupReference defineGroup(std::string_view name, long long shares) {
    const unsigned validated = validatedShares(name, shares);
    if (name.empty()) throw std::invalid_argument{"a scheduling group's name is empty (\"\"); give it one"};
    return detail::thisGroupTable->define(name, validated);
}

} // namespace

SchedulingGroup::SchedulingGroup(std::string_view name, long long shares) : group_{defineGroup(name, shares)} {}

void SchedulingGroup::setShares(long long shares) const {
    const unsigned validated = validatedShares(name(), shares);
    detail::thisGroupTable->setShares(idOf(*this), validated);
}

} // namespace pinwheel
