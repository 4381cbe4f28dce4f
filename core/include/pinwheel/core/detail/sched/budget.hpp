#pragma once

#include <cstdint>

namespace pinwheel::detail {

/// What an operation takes from a fiber's allowance.
enum class Cost : std::uint8_t { Memory = 1, SystemCall = 4 };

/// How long the running fiber may go on with operations that need no wait, before it lets others run.
///
/// Time is what counts, but reading it costs more than an operation on memory does. So it is checked at each system
/// call, at every few other operations, and at once for a fiber that was found slow. The units of cost have a limit
/// too, which quick fibers meet first.
class Budget {
public:
    void renew() noexcept { spent_ = 0; }

    /// True if a check is due.
    [[nodiscard]] bool spend(Cost cost) noexcept {
        spent_ += static_cast<unsigned>(cost);
        return cost == Cost::SystemCall || spent_ % unitsPerCheck == 0;
    }

    void checkAtNextOperation() noexcept { spent_ = unitsPerCheck - 1; }
    void useUp() noexcept { spent_ = limit; }
    [[nodiscard]] bool isUsedUp() const noexcept { return spent_ >= limit; }

private:
    static constexpr unsigned unitsPerCheck = 8;
    static constexpr unsigned limit = 128;

    unsigned spent_ = 0;
};

} // namespace pinwheel::detail
