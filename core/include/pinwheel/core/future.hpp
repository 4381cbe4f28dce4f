#pragma once

#include <pinwheel/core/detail/sync/promise_state.hpp>

#include <deque> // programs written against release 1.0 may rely on it
#include <memory>
#include <stdexcept>

namespace pinwheel {

template <typename T>
class AwaitQueue;

/// One result that is yet to come, perhaps from another thread.
///
/// A future gives its result once, and `Error::Closed` after that. Any thread, one at a time.
///
///     Promise<int> promise;
///     Future<int> future = promise.future();
///     std::jthread worker{[kept = std::move(promise)]() mutable { kept.setValue(42); }};
///     const int value = PINWHEEL_TRY(future.receive(1s));
template <typename T = void>
class Future {
public:
    /// @cond
    explicit Future(std::shared_ptr<detail::PromiseState<T>> state) noexcept : state_{std::move(state)} {}
    /// @endcond
    /// Takes over the result. `other` may then only be assigned to or destroyed.
    Future(Future&& other) noexcept = default;
    /// Drops this future's result, and takes over the other's.
    Future& operator=(Future&&) noexcept = default;

    /// The value, the promise's error, or `Error::BrokenPromise`. Waits: it parks a fiber, and blocks an ordinary
    /// thread.
    [[nodiscard]] Result<T> receive(Deadline deadline = {}) { return state_->own.next(deadline); }
    /// Gives nothing for "would block", and `std::monostate` for void. Never waits.
    [[nodiscard]] auto tryReceive() { return state_->own.tryNext(); }
    /// Whether a receive would not wait. Never waits.
    [[nodiscard]] bool isReadable() const { return state_->own.isReadable(); }

private:
    friend AwaitQueue<T>;
    std::shared_ptr<detail::PromiseState<T>> state_;
};

/// The giving end of a Future. Dropping it unfulfilled gives the waiter `Error::BrokenPromise`.
///
/// No call waits. Any thread, one at a time.
template <typename T = void>
class Promise {
public:
    Promise() = default;
    /// Takes over the duty to fulfil.
    Promise(Promise&&) noexcept = default;
    /// Breaks this promise if it is unfulfilled, and takes over the other.
    Promise& operator=(Promise other) noexcept {
        state_.swap(other.state_);
        return *this;
    }
    ~Promise() {
        if (!state_) return;
        Result<T> broken = failure(Error::BrokenPromise);
        state_->fulfil(broken); // does nothing to a promise that was kept
    }

    /// The receiving end. Call this once, before or after the promise is fulfilled.
    [[nodiscard]] Future<T> future() const noexcept { return Future<T>{state_}; }

    /// Fulfils the promise with a `T` made from `value`. Throws `std::logic_error` if the promise is fulfilled already,
    /// or moved from. If making or moving the `T` throws, the promise stays unfulfilled.
    template <typename... Args>
        requires std::constructible_from<Result<T>, std::in_place_t, Args...>
    void setValue(Args&&... value) {
        fulfil(Result<T>{std::in_place, std::forward<Args>(value)...});
    }

    /// As `setValue`, but the future gives `error`.
    void setError(std::error_code error) { fulfil(failure(error)); }

private:
    void fulfil(Result<T> result) {
        const std::shared_ptr state = state_; // a copy, since the waiter may destroy this promise at once
        const bool fulfilled = state && state->fulfil(result);
        if (!fulfilled) throw std::logic_error{"a Promise can be fulfilled only once"};
    }

    std::shared_ptr<detail::PromiseState<T>> state_ = std::make_shared<detail::PromiseState<T>>();
};

/// Takes futures, and gives their results in the order in which they complete.
///
/// An error is one future's result, and the queue goes on. With nothing pushed, a receive waits. Any thread.
template <typename T = void>
class AwaitQueue {
public:
    /// Adds a future, whether or not it has its result yet. Never waits.
    void push(Future<T> future) { future.state_->redirect(results_); }

    /// The next result to complete. Waits: it parks a fiber, and blocks an ordinary thread.
    [[nodiscard]] Result<T> receive(Deadline deadline = {}) { return results_->next(deadline); }
    /// Gives nothing for "would block", and `std::monostate` for void. Never waits.
    [[nodiscard]] auto tryReceive() { return results_->tryNext(); }
    /// Whether a receive would not wait. Never waits.
    [[nodiscard]] bool isReadable() const { return results_->isReadable(); }

private:
    std::shared_ptr<detail::ResultQueue<T>> results_ = std::make_shared<detail::ResultQueue<T>>();
};

} // namespace pinwheel
