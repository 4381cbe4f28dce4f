#pragma once

#include <pinwheel/core/detail/sync/shared_wait_list.hpp>

#include <atomic>
#include <concepts>
#include <functional>
#include <thread>

namespace pinwheel {
class OnceFlag;

namespace detail {
Result<void> callOnceInTurn(OnceFlag& flag, const std::function<void()>& function, Deadline deadline);
}

/// What `callOnce` remembers. Shards and threads may share one.
class OnceFlag : detail::NonCopyable {
private:
    template <std::invocable F>
    friend Result<void> callOnce(OnceFlag& flag, F&& function, Deadline deadline);
    friend Result<void> detail::callOnceInTurn(OnceFlag& flag, const std::function<void()>& function,
                                               Deadline deadline);

    struct Caller {
        std::thread::id thread;
        const detail::FiberControl* fiber = nullptr;
        bool operator==(const Caller&) const = default;
    };

    /// Released when the function has returned; whoever acquires the flag sees what the function did.
    std::atomic<bool> done_ = false;
    std::mutex mutex_;
    std::optional<Caller> running_;
    detail::SharedWaitList waiters_;
};

/// As `std::call_once`, for a function that may wait. A function-local static or `std::call_once` would block the whole
/// thread when a second fiber came.
///
/// If the function throws or is cancelled, the next caller tries. The deadline bounds only the wait for another caller.
/// Any thread. Waits until a call has returned: it parks a fiber, and blocks an ordinary thread.
///
///     static OnceFlag loaded;
///     PINWHEEL_TRY(callOnce(loaded, [] { loadDictionary(); }, 5s));
template <std::invocable F>
Result<void> callOnce(OnceFlag& flag, F&& function, Deadline deadline) {
    (void)detail::waitsAsFiber("callOnce"); // only for its check, so that misuse shows on every call
    if (flag.done_.load(std::memory_order_acquire)) return {};
    const auto ignoringResult = [&] { (void)std::invoke(std::forward<F>(function)); }; // as std::call_once does
    return detail::callOnceInTurn(flag, ignoringResult, deadline);
}

/// As above, with no deadline.
template <std::invocable F>
void callOnce(OnceFlag& flag, F&& function) {
    (void)callOnce(flag, std::forward<F>(function), {}); // with no deadline it cannot fail
}

} // namespace pinwheel
