#pragma once

#include <cstdint>

namespace pinwheel::detail {

/// What a call takes from a fiber's budget.
enum class Cost : std::uint8_t { Memory = 1, SystemCall = 4 };

/// How long the running fiber may go on with calls that need no wait, before it lets others run.
///
/// Fairness is counted in time, but reading the time costs more than a call on memory does. So the time is checked at
/// each system call, at every few other calls, and at once for a fiber that was found slow. The units of cost have a
/// limit too, which quick fibers meet first.
class Budget {
public:
    void renew() noexcept { spent_ = 0; }

    void spend(Cost cost) noexcept { spent_ += static_cast<unsigned>(cost); }

    /// After `spend`: whether to look at the time.
    [[nodiscard]] bool checkIsDue(Cost cost) const noexcept {
        return cost == Cost::SystemCall || spent_ % unitsPerCheck == 0;
    }

    void checkAtNextCall() noexcept { spent_ = unitsPerCheck - 1; }
    void useUp() noexcept { spent_ = limit; }
    [[nodiscard]] bool isUsedUp() const noexcept { return spent_ >= limit; }

private:
    static constexpr unsigned unitsPerCheck = 8;
    static constexpr unsigned limit = 128;

    unsigned spent_ = 0;
};

} // namespace pinwheel::detail
