#pragma once

#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/loop/queue_idler.hpp>
#include <pinwheel/core/detail/sched/group_id.hpp>

#include <algorithm>
#include <concepts>
#include <memory>
#include <vector>

namespace pinwheel::detail {

struct IdlerEntry {
    IdlerId id;
    const Label& label;        ///< Another thread may be reading the label, so it is never destroyed.
    GroupId group = thisGroup; ///< Of the code that registered the idler, for the work that the idler makes.
    bool removed = false;
};

struct CallbackEntry : IdlerEntry {
    IdleCallback callback;
    bool lastWasIdle = true;
};

struct WaitableEntry : IdlerEntry {
    WaitableIdler* idler;
    QueueIdler* queue; ///< The same object as `idler`, or null if that is no QueueIdler.
    int fd;
    bool expectsWoke = false; ///< The idler has agreed to a sleep, and is owed a call of `woke`.
};

/// The idlers of one kind. An idler may add or remove idlers, itself included, while it is being called. So during a
/// visit an entry is only flagged as removed, and is erased afterwards.
template <std::derived_from<IdlerEntry> Entry>
class IdlerSet {
public:
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    void add(Entry entry) {
        entries_.push_back(std::make_unique<Entry>(std::move(entry)));
        ++size_;
    }

    /// Null if there is no such idler.
    [[nodiscard]] Entry* find(IdlerId id) const noexcept {
        const auto found = std::ranges::find_if(entries_, [&](auto& each) { return each->id == id && !each->removed; });
        return found != entries_.end() ? found->get() : nullptr;
    }

    void remove(Entry& entry) noexcept {
        entry.removed = true;
        --size_;
        if (!visiting_) eraseRemoved();
    }

    /// Visits the idlers that are there at the start, and still there when their turn comes.
    template <std::invocable<Entry&> F>
    void forEach(F visit) noexcept {
        visiting_ = true;
        const std::size_t count = entries_.size();
        for (std::size_t i = 0; i < count; ++i) {
            Entry& entry = *entries_[i];
            if (!entry.removed) visit(entry);
        }
        visiting_ = false;
        if (entries_.size() != size_) [[unlikely]]
            eraseRemoved();
    }

    /// Only looks, so it may be called during a visit.
    template <std::predicate<const Entry&> F>
    [[nodiscard]] bool anyOf(F holdsFor) const noexcept {
        return std::ranges::any_of(entries_, [&](auto& each) { return !each->removed && holdsFor(*each); });
    }

private:
    /// The destructor of a callback may use this set. So entries go one at a time, each after it has left the vector.
    void eraseRemoved() noexcept {
        for (;;) {
            const auto found = std::ranges::find_if(entries_, [](auto& each) { return each->removed; });
            if (found == entries_.end()) return;
            const std::unique_ptr<Entry> erased = std::move(*found);
            entries_.erase(found);
        }
    }

    std::vector<std::unique_ptr<Entry>> entries_;
    std::size_t size_ = 0; ///< Of those that are not flagged.
    bool visiting_ = false;
};

} // namespace pinwheel::detail
