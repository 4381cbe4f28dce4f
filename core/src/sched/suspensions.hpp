#pragma once

#include <pinwheel/core/suspension.hpp>

#include <boost/intrusive/set.hpp>

namespace pinwheel::detail {

/// A reactor's Suspensions, by id. A token cannot point at its own, which may have gone.
class Suspensions : NonCopyable {
public:
    /// Gives it an id. It leaves when it is destroyed.
    void add(SuspensionEntry& entry) noexcept {
        entry.id = ++lastId_;
        entries_.push_back(entry);
    }

    /// Null if it has gone.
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
