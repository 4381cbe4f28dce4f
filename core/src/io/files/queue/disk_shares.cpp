#include "io/files/queue/disk_shares.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

constexpr std::size_t kibibyte = 1024;

/// A command takes a solid-state disk about as long as streaming this much does.
constexpr std::size_t loadOfCommand = 8 * kibibyte;

constexpr std::size_t longestPieceAlone = 1024 * kibibyte;

/// The longest piece fills it, as four reads of 4 KiB do.
constexpr std::size_t allowanceOfSecondGroup = loadOfCommand + longestPieceBesideRivals;

} // namespace

DiskShares::DiskShares(DiskUsers& users) noexcept
    : users_{users}, turns_{{.headStart = allowanceOfSecondGroup, .maxDebt = 100 * allowanceOfSecondGroup}} {}

DiskShares::Load DiskShares::loadOf(std::size_t bytes) noexcept { return static_cast<Load>(loadOfCommand + bytes); }

void DiskShares::setWaiting(GroupId group, bool isWaiting) noexcept {
    if (!isWaiting) {
        turns_.removeWaiting(group);
    } else if (!turns_.isWaiting(group)) {
        turns_.addWaiting(group, sharesOf(group));
    }
}

void DiskShares::lookForRivals(Clock::time_point time) noexcept {
    for (const GroupId group : turns_.waiting()) users_.noteUse(group, time);
    const std::uint64_t arrivals = users_.arrivals();
    if (arrivals == arrivalsSeen_ && time < nextLook_) return;
    arrivalsSeen_ = arrivals;
    nextLook_ = time + DiskUsers::resolution;
    secondMostShares_ = users_.secondMostShares(time);
}

DiskShares::Load DiskShares::roomOf(GroupId group) const noexcept {
    const auto allowance = static_cast<Load>(allowanceOfSecondGroup * sharesOf(group) / secondMostShares_);
    return allowance - inFlight_[indexOf(group)];
}

std::optional<GroupId> DiskShares::next() const noexcept {
    const std::span<const GroupId> waiting = turns_.waiting();
    if (waiting.empty()) return std::nullopt;
    if (!isContended()) return waiting.front();

    Load pooledRoom = 0;
    for (const GroupId group : waiting) pooledRoom += roomOf(group);
    if (pooledRoom > 0) return waiting.front();

    // Another group may be far over its allowance, from when it was alone, or its pieces may be stuck.
    const auto idle = std::ranges::find(waiting, 0, [this](GroupId group) { return inFlight_[indexOf(group)]; });
    if (idle != waiting.end()) return *idle;
    return std::nullopt;
}

std::size_t DiskShares::longestPiece() const noexcept {
    return isContended() ? longestPieceBesideRivals : longestPieceAlone;
}

void DiskShares::started(GroupId group, std::size_t bytes) noexcept {
    const Load load = loadOf(bytes);
    inFlight_[indexOf(group)] += load;
    totalInFlight_ += load;
    turns_.charge(group, static_cast<FairShares::Time>(load), sharesOf(group));
}

void DiskShares::ended(GroupId group, std::size_t bytes) noexcept {
    inFlight_[indexOf(group)] -= loadOf(bytes);
    totalInFlight_ -= loadOf(bytes);
}

bool DiskShares::isHeldBack(GroupId group) const noexcept {
    return turns_.isWaiting(group) && sharesOf(group) <= secondMostShares_;
}

} // namespace pinwheel::detail
