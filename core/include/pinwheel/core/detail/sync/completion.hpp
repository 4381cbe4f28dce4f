#pragma once

#include <pinwheel/core/detail/loop/inbox.hpp>
#include <pinwheel/core/detail/platform/thread_condition.hpp>
#include <pinwheel/core/detail/sched/wait.hpp>

#include <memory>
#include <mutex>

namespace pinwheel::detail {

/// Some calls park a fiber, but block any other caller. For such a call, named `what`: whether this caller is a fiber.
/// Blocking a running reactor stops the program.
[[nodiscard]] bool waitsAsFiber(const char* what) noexcept;

/// Lets another thread tell a fiber, or an ordinary thread, that an Operation has ended. The waiter makes it.
class Completion final : InboxItem {
public:
    /// `what` is shown as what the fiber waits for.
    explicit Completion(const char* what);

    /// Any thread, once. The waiter may leave at once, so this must be the caller's last access to the waiter's memory.
    void signal() noexcept;

    /// Returns once `signal` has been called. It gives up as any wait does, and can then be called again.
    [[nodiscard]] Result<void> wait(Deadline deadline);

private:
    void run() override { waiter_.complete(); }

    const char* what_;

    // For a fiber.
    std::shared_ptr<Inbox> inbox_; ///< Null for an ordinary thread.
    Waiter waiter_;

    // For an ordinary thread.
    std::mutex mutex_;
    ThreadCondition changed_{what_};
    bool signalled_ = false;
};

} // namespace pinwheel::detail
