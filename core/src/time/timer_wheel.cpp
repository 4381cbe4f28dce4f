#include <pinwheel/core/detail/time/timer_wheel.hpp>

#include <algorithm>
#include <bit>
#include <limits>

namespace pinwheel::detail {
namespace {

std::uint64_t toTicks(Clock::time_point time) noexcept {
    return static_cast<std::uint64_t>(std::max<Duration::rep>(time.time_since_epoch().count(), 0));
}

} // namespace

void TimerWheel::arm(TimerNode& node, Clock::time_point when) noexcept {
    node.disarm();
    node.wheel_ = this;
    node.when_ = std::max(toTicks(when), cursor_);
    place(node);
}

// Left to itself, GCC calls this from `arm`, which costs a twelfth of arming and cancelling a timer.
[[gnu::always_inline]] inline void TimerWheel::place(TimerNode& node) noexcept {
    const auto level = static_cast<unsigned>(std::bit_width((node.when_ ^ cursor_) | 1) - 1) / digitBits;
    const auto digit = static_cast<unsigned>(node.when_ >> (level * digitBits)) % slotsPerLevel;
    node.slot_ = level * slotsPerLevel + digit;
    Slot& slot = slots_[node.slot_];
    if (slot.size == 0 || node.when_ <= slot.earliest) {
        slot.earliest = node.when_;
        slot.exact = true;
    }
    slot.nodes.push_back(node);
    ++slot.size;
    occupiedSlots_[level] |= std::uint64_t{1} << digit;
    occupiedLevels_ |= 1U << level;
}

void TimerWheel::remove(TimerNode& node) noexcept {
    node.unlink();
    if (node.slot_ == collectedSlot) return;
    Slot& slot = slots_[node.slot_];
    slot.exact &= node.when_ != slot.earliest;
    --slot.size;
    if (slot.size == 0) vacate(node.slot_);
}

void TimerWheel::vacate(unsigned slot) noexcept {
    const unsigned level = slot / slotsPerLevel;
    occupiedSlots_[level] &= ~(std::uint64_t{1} << (slot % slotsPerLevel));
    if (occupiedSlots_[level] == 0) occupiedLevels_ &= ~(1U << level);
}

unsigned TimerWheel::firstSlot() const noexcept {
    const auto level = static_cast<unsigned>(std::countr_zero(occupiedLevels_));
    return level * slotsPerLevel + static_cast<unsigned>(std::countr_zero(occupiedSlots_[level]));
}

Clock::time_point TimerWheel::nearest() noexcept {
    if (empty()) return Clock::time_point::max();
    Slot& slot = slots_[firstSlot()];
    if (!slot.exact && slot.size <= exactUpTo) {
        slot.earliest = UINT64_MAX;
        for (const TimerNode& node : slot.nodes) slot.earliest = std::min(slot.earliest, node.when_);
        slot.exact = true;
    }
    return Clock::time_point{Duration{static_cast<Duration::rep>(slot.earliest)}};
}

void TimerWheel::collectDue(Clock::time_point time) noexcept {
    while (!empty()) {
        const unsigned first = firstSlot();
        if (slots_[first].earliest > toTicks(time)) break;
        cursor_ = slots_[first].earliest;
        List<TimerNode> nodes;
        nodes.swap(slots_[first].nodes);
        slots_[first].size = 0;
        vacate(first);
        while (!nodes.empty()) {
            TimerNode& node = nodes.front();
            nodes.pop_front();
            if (node.when_ == cursor_) {
                node.slot_ = collectedSlot;
                collected_.push_back(node);
            } else {
                place(node);
            }
        }
    }
}

unsigned TimerWheel::fireCollected(unsigned limit) noexcept {
    unsigned fired = 0;
    while (fired < limit && !collected_.empty()) {
        TimerNode& node = collected_.front();
        collected_.pop_front();
        node.expire();
        ++fired;
    }
    return fired;
}

} // namespace pinwheel::detail
