#pragma once

#include <pinwheel/core/detail/loop/queue_idler.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <algorithm>
#include <concepts>
#include <memory>
#include <vector>

namespace pinwheel::detail {

struct IdlerEntry {
    IdlerId id;
    const Label& label; ///< It never goes, since another thread may be reading it.
    bool removed = false;
};

struct CallbackEntry : IdlerEntry {
    IdleCallback callback;
    bool lastWasIdle = true;
};

struct WaitableEntry : IdlerEntry {
    WaitableIdler* idler;
    QueueIdler* queue; ///< The same object, if it is one.
    int fd;
    bool expectsWoke = false;
};

/// The idlers of one kind. Any of them may add or remove idlers, itself too, while it is being called.
template <std::derived_from<IdlerEntry> Entry>
class IdlerSet {
public:
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    void add(Entry entry) {
        entries_.push_back(std::make_unique<Entry>(std::move(entry)));
        ++size_;
    }

    /// Null if there is none.
    [[nodiscard]] Entry* find(IdlerId id) const noexcept {
        const auto found = std::ranges::find_if(entries_, [&](auto& each) { return each->id == id && !each->removed; });
        return found != entries_.end() ? found->get() : nullptr;
    }

    void remove(Entry& entry) noexcept {
        entry.removed = true;
        --size_;
        if (!visiting_) sweep();
    }

    /// Visits the idlers that are there at the start, and still there when their turn comes.
    template <std::invocable<Entry&> F>
    void forEach(F visit) noexcept {
        visiting_ = true;
        for (std::size_t i = 0, count = entries_.size(); i < count; ++i) {
            if (Entry& entry = *entries_[i]; !entry.removed) visit(entry);
        }
        visiting_ = false;
        if (entries_.size() != size_) [[unlikely]]
            sweep();
    }

private:
    /// One at a time, because the destructor of a callback may come back here.
    void sweep() noexcept {
        for (;;) {
            const auto found = std::ranges::find_if(entries_, [](auto& each) { return each->removed; });
            if (found == entries_.end()) return;
            const std::unique_ptr<Entry> last = std::move(*found);
            entries_.erase(found);
        }
    }

    std::vector<std::unique_ptr<Entry>> entries_;
    std::size_t size_ = 0;
    bool visiting_ = false;
};

} // namespace pinwheel::detail
