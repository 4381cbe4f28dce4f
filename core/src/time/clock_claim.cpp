#include "time/clock_claim.hpp"

#include <mutex>
#include <set>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

struct ClaimedClocks {
    std::mutex mutex;
    std::set<const ManualClock*> clocks;
};

ClaimedClocks& claimedClocks() {
    static auto* const instance = new ClaimedClocks; // a static reactor may end during exit, so it is never destroyed
    return *instance;
}

} // namespace

ClockClaim::ClockClaim(const ManualClock* clock) : clock_{clock} {
    if (clock == nullptr) return;
    const std::lock_guard lock{claimedClocks().mutex};
    const bool wasFree = claimedClocks().clocks.insert(clock).second;
    if (wasFree) return;
    throw std::invalid_argument{"Config::clock is in use by another reactor, and two threads would race to move it; "
                                "give each reactor a ManualClock of its own"};
}

ClockClaim::~ClockClaim() {
    if (clock_ == nullptr) return;
    const std::lock_guard lock{claimedClocks().mutex};
    claimedClocks().clocks.erase(clock_);
}

} // namespace pinwheel::detail
