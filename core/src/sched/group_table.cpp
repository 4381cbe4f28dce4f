#include "sched/group_table.hpp"

#include <pinwheel/core/detail/diag/misuse.hpp>
#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/format.h>

#include <map>
#include <stdexcept>
#include <string>

namespace pinwheel::detail {
namespace {

// A group may be made or used by the constructor or destructor of a static object, so the table needs neither.
constinit GroupTable groupsOfRealProcess{GroupTable::Numbering::AtDefinition};

constexpr std::array<GroupId, maxGroups> everyId = [] {
    std::array<GroupId, maxGroups> ids{};
    for (std::size_t index = 0; index < ids.size(); ++index) ids[index] = static_cast<GroupId>(index);
    return ids;
}();

/// One definition for each name and shares, which lives for ever.
const GroupDefinition& internDefinition(std::string_view name, unsigned shares) {
    static std::mutex mutex;
    static auto* const definitions = new std::map<std::pair<std::string, unsigned>, GroupDefinition>;
    const std::lock_guard lock{mutex};
    const auto [entry, isNew] = definitions->try_emplace({std::string{name}, shares});
    if (isNew) entry->second = {entry->first.first.data(), name.size(), shares};
    return entry->second;
}

} // namespace

thread_local constinit GroupTable* thisGroupTable = &groupsOfRealProcess;
thread_local constinit GroupId thisGroup = GroupId::Main;

GroupReference GroupTable::define(std::string_view name, unsigned shares) {
    const std::lock_guard lock{mutex_};
    const GroupDefinition* definition = findDefinition(name);
    if (definition == nullptr) {
        definition = &internDefinition(name, shares);
        addDefinition(*definition);
    }
    if (numbering_ == Numbering::AtFirstUse) return {definition, GroupId::Main};
    return {definition, number(*definition)};
}

GroupId GroupTable::idOf(GroupReference group) noexcept {
    if (&definitionOf(group.likelyId) == group.definition) return group.likelyId;

    const std::lock_guard lock{mutex_};
    if (const GroupDefinition* own = findDefinition(group.definition->name())) return number(*own);
    try {
        addDefinition(*group.definition);
    } catch (const std::length_error& error) {
        misuse("a SchedulingGroup from another host", std::string{"was used, but "} + error.what());
    }
    return number(*group.definition);
}

const GroupDefinition* GroupTable::findDefinition(std::string_view name) const noexcept {
    for (const GroupDefinition* definition : std::span{definitions_}.first(definitionCount_)) {
        if (definition->name() == name) return definition;
    }
    return nullptr;
}

void GroupTable::addDefinition(const GroupDefinition& definition) {
    if (definitionCount_ == maxGroups) {
        throw std::length_error{fmt::format("scheduling group \"{}\" would be number {}, and a process can have {}; "
                                            "use one group for each kind of work",
                                            printable(definition.name()), maxGroups + 1, maxGroups)};
    }
    definitions_[definitionCount_] = &definition;
    ++definitionCount_;
}

GroupId GroupTable::number(const GroupDefinition& definition) noexcept {
    const std::size_t numbered = count();
    for (const GroupId group : std::span{everyId}.first(numbered)) {
        if (&definitionOf(group) == &definition) return group;
    }
    records_[numbered].shares.store(definition.firstShares, std::memory_order_relaxed);
    records_[numbered].definition.store(&definition, std::memory_order_release);
    count_.store(numbered + 1, std::memory_order_release);
    return everyId[numbered];
}

const GroupDefinition& GroupTable::definitionOf(GroupId group) const noexcept {
    return *records_[indexOf(group)].definition.load(std::memory_order_acquire);
}

unsigned GroupTable::sharesOf(GroupId group) const noexcept {
    return records_[indexOf(group)].shares.load(std::memory_order_relaxed);
}

void GroupTable::setShares(GroupId group, unsigned shares) noexcept {
    records_[indexOf(group)].shares.store(shares, std::memory_order_relaxed);
    version_.fetch_add(1, std::memory_order_release);
}

std::size_t groupCount() noexcept { return thisGroupTable->count(); }

std::span<const GroupId> allGroups() noexcept { return std::span{everyId}.first(groupCount()); }

GroupId idInThisProcess(GroupReference group) noexcept { return thisGroupTable->idOf(group); }

GroupReference referenceTo(GroupId group) noexcept { return {&thisGroupTable->definitionOf(group), group}; }

std::string_view nameOf(GroupId group) noexcept { return thisGroupTable->definitionOf(group).name(); }

unsigned sharesOf(GroupId group) noexcept { return thisGroupTable->sharesOf(group); }

std::uint64_t sharesVersion() noexcept { return thisGroupTable->sharesVersion(); }

} // namespace pinwheel::detail
