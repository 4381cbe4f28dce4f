#pragma once

#include <pinwheel/core/detail/loop/inbox.hpp>
#include <pinwheel/core/detail/platform/thread_condition.hpp>
#include <pinwheel/core/detail/sched/wait.hpp>

#include <memory>
#include <mutex>

namespace pinwheel::detail {

/// For a call named `what` that parks a fiber but blocks any other caller: whether this caller is a fiber. Blocking a
/// running reactor stops the program.
[[nodiscard]] bool waitsAsFiber(const char* what) noexcept;

/// The end of work that another thread does on its maker's stack. The maker may be a fiber or an ordinary thread.
class Completion final : InboxItem {
public:
    explicit Completion(const char* what);

    /// Any thread, once. It must be that thread's last access to anything of the maker's.
    void signal() noexcept;

    /// Gives up at the deadline or on cancellation, after which it can wait again.
    [[nodiscard]] Result<void> waitWhileWilling(Deadline deadline);
    /// Cannot be cancelled, since the other thread may still be using the stack.
    void wait() noexcept;

private:
    void run() override { waiter_.complete(); }

    const char* what_;

    std::shared_ptr<Inbox> inbox_; ///< Null for an ordinary thread.
    Waiter waiter_;

    std::mutex mutex_;
    ThreadCondition changed_;
    bool signalled_ = false;
};

} // namespace pinwheel::detail
