#pragma once

#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/time.hpp>

#include <array>
#include <climits>
#include <cstdint>

namespace pinwheel::detail {

class TimerWheel;

/// One pending timer, embedded in whatever it wakes.
class TimerNode : public Link, NonCopyable {
public:
    [[nodiscard]] bool armed() const noexcept { return is_linked(); }
    void disarm() noexcept;

    /// Called on the reactor's loop, after the node is disarmed. The call may re-arm or destroy the node.
    virtual void expire() noexcept = 0;

protected:
    TimerNode() = default;
    ~TimerNode() { disarm(); }

private:
    friend TimerWheel;
    TimerWheel* wheel_ = nullptr;
    std::uint64_t when_ = 0;
    unsigned slot_ = 0;
};

/// Timers exact to the nanosecond, armed and cancelled in constant time, with no periodic tick.
///
/// A time is read as digits of six bits. A timer's level is the highest digit in which it differs from the cursor,
/// and that digit is its slot. So the first occupied slot of the lowest occupied level holds the nearest timer. When
/// that slot comes due, the cursor moves into it and its timers spread over the levels below. The cursor never passes
/// the present. Timers fire in order of time, and equal ones in the order armed.
class TimerWheel : NonCopyable {
public:
    /// Arms `node`, or moves it if it is armed.
    void arm(TimerNode& node, Clock::time_point when) noexcept;

    [[nodiscard]] bool empty() const noexcept { return occupiedLevels_ == 0; }

    /// When the nearest timer is due; the maximum if there is none. The answer is never too late. It is too early
    /// only after the first of more than `exactUpTo` timers in one slot was cancelled.
    [[nodiscard]] Clock::time_point nearest() noexcept;

    /// Collects the timers that are due at `time`, which must never go back.
    void collectDue(Clock::time_point time) noexcept;

    [[nodiscard]] bool hasCollected() const noexcept { return !collected_.empty(); }

    /// Whether any timer has yet to fire, collected or not.
    [[nodiscard]] bool hasPending() const noexcept { return !empty() || hasCollected(); }

    /// Fires up to `limit` of the collected timers, and gives the count. A timer armed meanwhile waits for the next
    /// collection.
    unsigned fireCollected(unsigned limit = UINT_MAX) noexcept;

    static constexpr unsigned exactUpTo = 16;

private:
    friend TimerNode;
    static constexpr unsigned digitBits = 6;
    static constexpr unsigned slotsPerLevel = 1U << digitBits;
    static constexpr unsigned levels = 11;
    static constexpr unsigned collectedSlot = levels * slotsPerLevel;

    struct Slot {
        List<TimerNode> nodes;
        std::uint64_t earliest = 0; ///< No node is earlier.
        std::uint32_t size = 0;
        bool exact = true; ///< Some node is that early.
    };

    void place(TimerNode& node) noexcept;
    void remove(TimerNode& node) noexcept;
    void vacate(unsigned slot) noexcept;
    [[nodiscard]] unsigned firstSlot() const noexcept;

    std::uint64_t cursor_ = 0;
    unsigned occupiedLevels_ = 0;
    std::array<std::uint64_t, levels> occupiedSlots_{};
    List<TimerNode> collected_;
    std::array<Slot, collectedSlot> slots_;
};

inline void TimerNode::disarm() noexcept {
    if (armed()) wheel_->remove(*this);
}

} // namespace pinwheel::detail
