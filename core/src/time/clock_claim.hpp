#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/manual_clock.hpp>

namespace pinwheel::detail {

/// Keeps a ManualClock to one reactor, while the claim lives. Any thread.
class ClockClaim : NonCopyable {
public:
    /// Null claims nothing. Throws `std::invalid_argument` if another reactor has the clock.
    explicit ClockClaim(const ManualClock* clock);
    ~ClockClaim();

private:
    const ManualClock* clock_;
};

} // namespace pinwheel::detail
