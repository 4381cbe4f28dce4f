#pragma once

#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/detail/sched/delay_sampler.hpp>
#include <pinwheel/core/detail/sched/group_id.hpp>

#include <cstdint>

namespace pinwheel::detail {

/// A group's work that the loop runs itself, and not from the run queue: an alarm's callback, or messages that have
/// come.
///
/// Such work usually runs as soon as the loop finds it. But it must not escape its group's shares. So while another
/// group has the turn, or wants it, the work is deferred: it waits in a list of its group, and runs at the start of
/// that group's turns, in order. The work brings the memory for that, and leaves the list if it is destroyed.
class LoopWork : public Link {
public:
    /// Asks to run the work now. If that gives true, the reactor is in the work's group, and the caller must run the
    /// work. If not, the work is deferred. On the loop only, and not while the work is deferred.
    [[nodiscard]] bool beginOrDefer() noexcept;
    /// Defers the work even if its group is alone, and gives true. Gives false only during a stop, or without memory.
    /// The reactor is then in the work's group, and the caller must run the work.
    [[nodiscard]] bool tryDefer() noexcept;

    /// Puts the work at the back of its group's list. From `runDeferred` only.
    void deferAgain() noexcept;

    [[nodiscard]] bool isDeferred() const noexcept { return is_linked(); }
    /// Takes the work out of its group's list, if it is there.
    void withdraw() noexcept {
        if (isDeferred()) unlink();
    }

    [[nodiscard]] GroupId group() const noexcept { return group_; }

protected:
    explicit LoopWork(GroupId group) noexcept : group_{group} {}
    ~LoopWork() = default;

    /// Runs the work, which has left the list. The reactor is in the work's group.
    virtual void runDeferred() noexcept = 0;

private:
    friend class DeferredWork;

    GroupId group_;
    std::uint64_t number_ = 0; ///< The work's place in the order of deferring.
    TimedWait wait_;
};

} // namespace pinwheel::detail
