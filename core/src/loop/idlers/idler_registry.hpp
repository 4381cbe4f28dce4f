#pragma once

#include "io/source_poller.hpp"
#include "loop/idlers/idler_set.hpp"
#include "loop/idlers/sleep_veto.hpp"
#include "loop/step_timer.hpp"

#include <pinwheel/core/detail/diag/unhandled.hpp>

namespace pinwheel::detail {

/// The id of the epoll idler among the callbacks. It is never handed out, and is not that of a default-made IdlerId.
inline constexpr IdlerId epollIdlerId{~std::uint64_t{0}};

/// A reactor's idlers of both kinds: idle callbacks, and the waitable idlers that share the epoll idler's sleep.
class IdlerRegistry : NonCopyable {
public:
    /// The poller is null for a reactor without the epoll idler.
    IdlerRegistry(SourcePoller* poller, SleepVeto& veto, StepTimer& steps) noexcept
        : poller_{poller}, veto_{veto}, steps_{steps} {}

    void addEpollIdler(IdleCallback callback);
    IdlerId add(IdleCallback callback, const Label& label);
    /// These two throw `std::system_error` if there is no epoll idler, or epoll refuses the descriptor.
    IdlerId add(WaitableIdler& idler);
    IdlerId add(QueueIdler& idler);

    void remove(IdlerId id) noexcept;
    /// Removes every idler but the epoll idler and `kept`.
    void removeAllBut(std::initializer_list<const WaitableIdler*> kept) noexcept;

    [[nodiscard]] IdlerSet<CallbackEntry>& callbacks() noexcept { return callbacks_; }
    [[nodiscard]] IdlerSet<WaitableEntry>& waitables() noexcept { return waitables_; }

    /// Only looks, so it may be called from inside an idler.
    template <std::predicate<const QueueIdler&> F>
    [[nodiscard]] bool anyQueueIdler(F holdsFor) const noexcept {
        return waitables_.anyOf(
            [&](const WaitableEntry& each) { return each.queue != nullptr && holdsFor(*each.queue); });
    }

    /// False if there is no callback but the epoll idler, and that has no source to report on.
    [[nodiscard]] bool callbacksCanFindInput() const noexcept {
        return poller_ == nullptr || poller_->hasSources() || callbacks_.size() > 1;
    }

    /// Whether an idler of the user's own was registered in another group than `group`.
    [[nodiscard]] bool hasUserIdlerOutside(GroupId group) const noexcept;

    /// Runs `function`, which calls into the idler of `entry`. An idler that throws is reported and removed.
    template <std::invocable F>
    void callGuarded(IdlerEntry& entry, F function) noexcept {
        thisGroup = entry.group;
        const bool returned = runGuarded(entry.label, function);
        if (!returned) remove(entry.id);
    }

    /// Polls each waitable idler. Gives `Worked` if any did.
    Poll pollWaitables() noexcept;

private:
    [[nodiscard]] IdlerId newId() noexcept;

    SourcePoller* poller_;
    SleepVeto& veto_;
    StepTimer& steps_;
    IdlerSet<CallbackEntry> callbacks_;
    IdlerSet<WaitableEntry> waitables_;
    std::uint64_t lastId_ = 0;
};

} // namespace pinwheel::detail
