#pragma once

#include <pinwheel/core/detail/sync/promise_state.hpp>

#include <memory>
#include <stdexcept>

namespace pinwheel {

template <typename T>
class AwaitQueue;

/// One result that is yet to come, perhaps from another thread.
///
/// It gives the result once, and `Error::Closed` after that. Any thread, one at a time.
template <typename T = void>
class Future {
public:
    explicit Future(std::shared_ptr<detail::PromiseState<T>> state) noexcept : state_{std::move(state)} {}
    Future(Future&&) noexcept = default;
    Future& operator=(Future&&) noexcept = default;

    /// The value, the promise's error, or `Error::BrokenPromise`. Waits: it parks a fiber, and blocks an ordinary
    /// thread.
    [[nodiscard]] Result<T> receive(Deadline deadline = {}) { return state_->own.next(deadline); }
    /// Gives nothing for "would block", and `std::monostate` for void. Never waits.
    [[nodiscard]] auto tryReceive() { return state_->own.tryNext(); }
    /// Never waits.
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
    Promise(Promise&&) noexcept = default;
    Promise& operator=(Promise other) noexcept {
        state_.swap(other.state_);
        return *this;
    }
    ~Promise() {
        Result<T> broken = failure(Error::BrokenPromise);
        if (state_) (void)state_->fulfil(broken);
    }

    /// Call it once, before or after the promise is fulfilled.
    [[nodiscard]] Future<T> future() const noexcept { return Future<T>{state_}; }

    /// These throw `std::logic_error` if the promise is fulfilled already, or moved from. If making or moving the
    /// value throws, the promise stays unfulfilled.
    template <typename... Args>
        requires std::constructible_from<Result<T>, std::in_place_t, Args...>
    void setValue(Args&&... value) {
        fulfil(Result<T>{std::in_place, std::forward<Args>(value)...});
    }
    void setError(std::error_code error) { fulfil(failure(error)); }

private:
    void fulfil(Result<T> result) {
        const std::shared_ptr state = state_; // a copy, as the waiter may destroy this at once
        if (!state || !state->fulfil(result)) throw std::logic_error{"a Promise can be fulfilled only once"};
    }

    std::shared_ptr<detail::PromiseState<T>> state_ = std::make_shared<detail::PromiseState<T>>();
};

/// Takes futures, and gives their results in the order in which they complete.
///
/// An error is one future's result, and the queue goes on. With nothing pushed, it would block. Any thread.
template <typename T = void>
class AwaitQueue {
public:
    /// Never waits.
    void push(Future<T> future) { future.state_->redirect(results_); }

    /// Waits: it parks a fiber, and blocks an ordinary thread.
    [[nodiscard]] Result<T> receive(Deadline deadline = {}) { return results_->next(deadline); }
    /// Gives nothing for "would block", and `std::monostate` for void. Never waits.
    [[nodiscard]] auto tryReceive() { return results_->tryNext(); }
    /// Never waits.
    [[nodiscard]] bool isReadable() const { return results_->isReadable(); }

private:
    std::shared_ptr<detail::Delivery<T>> results_ = std::make_shared<detail::Delivery<T>>();
};

} // namespace pinwheel
