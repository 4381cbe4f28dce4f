#include <pinwheel/core/detail/activity/activity_id.hpp>

#include <boost/core/demangle.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

namespace pinwheel::detail {
namespace {

/// Does not cut a UTF-8 character in two.
std::string_view cutTo(std::size_t mostBytes, std::string_view text) noexcept {
    if (text.size() <= mostBytes) return text;
    constexpr std::size_t mostContinuationBytes = 3;
    const auto isContinuation = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; };
    std::size_t size = mostBytes;
    while (size > mostBytes - mostContinuationBytes && isContinuation(text[size])) --size;
    return text.substr(0, size);
}

/// The process's names. Work that must not fail asks for them, so all their memory is static. A name is only ever
/// added, so finding one takes no lock.
class ActivityTable {
public:
    [[nodiscard]] ActivityId intern(ActivityKind kind, std::string_view name) noexcept {
        name = cutTo(kind == ActivityKind::Type ? maxTypeBytes : maxActivityNameBytes, name);
        const bool wasFull = isFull(kind); // first, since a full kind gains no name that the search could miss
        const Place seen = search(kind, name);
        if (seen.activity) return *seen.activity;
        if (wasFull) return overflowOf(kind);

        const std::lock_guard lock{mutex_};
        const Place place = search(kind, name);
        if (place.activity) return *place.activity;
        return isFull(kind) ? overflowOf(kind) : add(place.slot, kind, name);
    }

    [[nodiscard]] const std::string& nameOf(ActivityId activity) {
        static auto* const names = new std::map<ActivityId, std::string>;
        const std::lock_guard lock{mutex_};
        if (!names->contains(activity)) names->emplace(activity, spell(activity));
        return names->at(activity);
    }

private:
    /// A hash table's slot: an activity's number, or zero if it is free. Released by `add`.
    using Slot = std::atomic<std::uint16_t>;
    /// Where a name is, or would go.
    struct Place {
        Slot& slot;
        std::optional<ActivityId> activity;
    };
    struct Entry {
        ActivityKind kind{};
        std::string_view name;
    };

    static constexpr std::size_t maxTypeBytes = 1000;
    static constexpr std::size_t textBytes =
        maxActivities * maxActivityNameBytes + activityQuotas[std::to_underlying(ActivityKind::Type)] * maxTypeBytes;
    static constexpr std::array<std::string_view, 2> predefinedNames{"loop", "timers"};

    /// Each kind's last number is its "other", so that such work is inherited as the rest of its kind is.
    [[nodiscard]] static ActivityId overflowOf(ActivityKind kind) noexcept {
        return static_cast<ActivityId>(activityBounds[std::to_underlying(kind) + 1U] - 1);
    }
    [[nodiscard]] ActivityId nextOf(ActivityKind kind) const noexcept {
        const std::size_t first = std::max(activityBounds[std::to_underlying(kind)], predefinedNames.size());
        return static_cast<ActivityId>(first + counts_[std::to_underlying(kind)].load(std::memory_order_acquire));
    }
    [[nodiscard]] bool isFull(ActivityKind kind) const noexcept { return nextOf(kind) == overflowOf(kind); }

    /// Another thread may fill a free slot at any moment, so a miss is final only under the lock.
    [[nodiscard]] Place search(ActivityKind kind, std::string_view name) noexcept {
        for (std::size_t index = std::hash<std::string_view>{}(name);; ++index) {
            Slot& slot = slots_[index % slots_.size()];
            const std::uint16_t number = slot.load(std::memory_order_acquire);
            if (number == 0) return {slot, std::nullopt};
            if (entries_[number].kind == kind && entries_[number].name == name) return {slot, ActivityId{number}};
        }
    }

    [[nodiscard]] ActivityId add(Slot& slot, ActivityKind kind, std::string_view name) noexcept {
        const ActivityId activity = nextOf(kind);
        char* const copy = &text_[textUsed_];
        textUsed_ += name.copy(copy, name.size());
        entries_[indexOf(activity)] = {kind, {copy, name.size()}};
        slot.store(std::to_underlying(activity), std::memory_order_release);
        counts_[std::to_underlying(kind)].fetch_add(1, std::memory_order_release);
        return activity;
    }

    [[nodiscard]] std::string spell(ActivityId activity) const {
        if (indexOf(activity) < predefinedNames.size()) return std::string{predefinedNames[indexOf(activity)]};
        const Entry& entry = entries_[indexOf(activity)];
        if (entry.name.data() == nullptr) return "other";
        const std::string name{entry.name};
        return entry.kind == ActivityKind::Type ? boost::core::demangle(name.c_str()) : name;
    }

    std::mutex mutex_;
    std::array<Slot, 2 * maxActivities> slots_{};
    std::array<Entry, maxActivities> entries_{};
    std::array<std::atomic<std::size_t>, activityQuotas.size()> counts_{};
    std::array<char, textBytes> text_{};
    std::size_t textUsed_ = 0;
};

constinit ActivityTable activityTable;

} // namespace

ActivityId internActivity(ActivityKind kind, std::string_view name) noexcept {
    return activityTable.intern(kind, name);
}

const std::string& nameOf(ActivityId activity) { return activityTable.nameOf(activity); }

} // namespace pinwheel::detail
