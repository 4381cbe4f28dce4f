#pragma once

#include <pinwheel/core/suspension.hpp>

#include <boost/intrusive/set.hpp>

namespace pinwheel::detail {

/// A reactor's Suspensions, by id. A token may outlive its Suspension, so it has an id and not a pointer.
class Suspensions : NonCopyable {
public:
    /// Gives the entry an id. The entry leaves the set when it is destroyed.
    void add(SuspensionEntry& entry) noexcept {
        ++lastId_;
        entry.id = lastId_;
        entries_.push_back(entry);
    }

    /// Null if that Suspension has gone.
    [[nodiscard]] SuspensionEntry* find(std::uint64_t id) noexcept {
        const auto found = entries_.find(id);
        return found != entries_.end() ? &*found : nullptr;
    }

private:
    struct IdOf {
        using type = std::uint64_t; // NOLINT(readability-identifier-naming): Boost's name
        type operator()(const SuspensionEntry& entry) const noexcept { return entry.id; }
    };

    boost::intrusive::set<SuspensionEntry, boost::intrusive::key_of_value<IdOf>,
                          boost::intrusive::constant_time_size<false>>
        entries_;
    std::uint64_t lastId_ = 0;
};

} // namespace pinwheel::detail
