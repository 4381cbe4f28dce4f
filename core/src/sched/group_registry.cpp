#include <pinwheel/core/scheduling_group.hpp>

#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <mutex>
#include <stdexcept>

namespace pinwheel {
namespace detail {

/// The gdb helper reads these without debug information, so it depends on their layout.
struct GroupRecord {
    const char* name = nullptr; ///< Never freed.
    std::size_t nameSize = 0;
    std::atomic<unsigned> shares = 0; ///< Orders nothing.
};
static_assert(sizeof(GroupRecord) == 24);

// A group may be made or used by the constructor or destructor of a static object, so these need neither.
constinit std::array<GroupRecord, maxGroups> groupRecords{{{"main", 4, sharesOfMain}}};
thread_local constinit GroupId thisGroup = GroupId::Main;

namespace {

constexpr std::array<GroupId, maxGroups> everyId = [] {
    std::array<GroupId, maxGroups> ids{};
    for (std::size_t index = 0; index < ids.size(); ++index) ids[index] = static_cast<GroupId>(index);
    return ids;
}();

constinit std::mutex makingGroups;
/// Released once a new record is complete.
constinit std::atomic<std::size_t> groupsMade = 1;
/// Released after each change of shares.
constinit std::atomic<std::uint64_t> sharesChanged = 0;

unsigned validatedShares(std::string_view name, long long shares) {
    if (shares < SchedulingGroup::minShares || shares > SchedulingGroup::maxShares) {
        throw std::invalid_argument{fmt::format("scheduling group \"{}\" cannot have {} shares; give from {} to {}",
                                                printable(name), shares, SchedulingGroup::minShares,
                                                SchedulingGroup::maxShares)};
    }
    return static_cast<unsigned>(shares);
}

GroupId findOrMakeGroup(std::string_view name, unsigned shares) {
    if (name.empty()) throw std::invalid_argument{"a scheduling group's name is empty (\"\"); give it one"};

    const std::lock_guard lock{makingGroups};
    for (const GroupId group : allGroups()) {
        if (nameOf(group) == name) return group;
    }
    const std::size_t count = groupCount();
    if (count == maxGroups) {
        throw std::length_error{fmt::format("scheduling group \"{}\" would be number {}, and a process can have {}; "
                                            "use one group for each kind of work",
                                            printable(name), count + 1, maxGroups)};
    }

    auto* copy = new char[name.size()];
    name.copy(copy, name.size());
    GroupRecord& record = groupRecords[count];
    record.name = copy;
    record.nameSize = name.size();
    record.shares.store(shares, std::memory_order_relaxed);
    groupsMade.store(count + 1, std::memory_order_release);
    return static_cast<GroupId>(count);
}

} // namespace

std::size_t groupCount() noexcept { return groupsMade.load(std::memory_order_acquire); }

std::span<const GroupId> allGroups() noexcept { return std::span{everyId}.first(groupCount()); }

std::string_view nameOf(GroupId group) noexcept {
    const GroupRecord& record = groupRecords[indexOf(group)];
    return {record.name, record.nameSize};
}

unsigned sharesOf(GroupId group) noexcept {
    return groupRecords[indexOf(group)].shares.load(std::memory_order_relaxed);
}

std::uint64_t sharesVersion() noexcept { return sharesChanged.load(std::memory_order_acquire); }

} // namespace detail

SchedulingGroup::SchedulingGroup(std::string_view name, long long shares)
    : id_{detail::findOrMakeGroup(name, detail::validatedShares(name, shares))} {}

void SchedulingGroup::setShares(long long shares) const {
    const unsigned validated = detail::validatedShares(name(), shares);
    detail::groupRecords[indexOf(id_)].shares.store(validated, std::memory_order_relaxed);
    detail::sharesChanged.fetch_add(1, std::memory_order_release);
}

} // namespace pinwheel
