#pragma once

#include <pinwheel/core/detail/outcome.hpp>
#include <pinwheel/core/detail/shared_channel.hpp>

#include <memory>
#include <stdexcept>

namespace pinwheel {

template <typename T>
class AwaitQueue;

namespace detail {

/// Where results arrive: one Future's own, or an AwaitQueue's.
template <typename T>
class Delivery : public SharedChannel<Result<T>> {
public:
    /// For a void `T`, `std::monostate`.
    using Stored = typename Outcome<T>::Value;

    Delivery() noexcept : SharedChannel<Result<T>>{SIZE_MAX} {}

    [[nodiscard]] Result<T> next(Deadline deadline) {
        Result<Result<T>> received = this->receive(deadline);
        if (!received) return failure(received.error());
        return std::move(*received);
    }

    [[nodiscard]] Result<std::optional<Stored>> tryNext() {
        auto received = this->tryReceive();
        if (!received) return failure(received.error());
        if (!*received) return std::optional<Stored>{};
        if (!**received) return failure((*received)->error());
        if constexpr (std::is_void_v<T>) {
            return std::optional{Stored{}};
        } else {
            return std::optional<Stored>{std::in_place, std::move(***received)};
        }
    }
};

template <typename T>
struct PromiseState {
    Delivery<T> own;
    std::mutex mutex; ///< Makes fulfilling and redirecting take turns.
    std::shared_ptr<Delivery<T>> redirected;

    void fulfil(Result<T>& result) {
        const std::lock_guard lock{mutex};
        (redirected ? *redirected : own).force(result);
        own.close();
    }

    void redirect(std::shared_ptr<Delivery<T>> queue) {
        const std::lock_guard lock{mutex};
        redirected = std::move(queue);
        const Watch::Pause pause; // looking at `own` is not the caller's use of a source
        if (auto early = own.tryReceive(); early && *early) redirected->force(**early);
    }
};

} // namespace detail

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
        std::swap(fulfilled_, other.fulfilled_);
        return *this;
    }
    ~Promise() {
        if (state_ && !fulfilled_) setError(Error::BrokenPromise);
    }

    /// Call it once, before or after the promise is fulfilled.
    [[nodiscard]] Future<T> future() const noexcept { return Future<T>{state_}; }

    /// These throw `std::logic_error` if the promise is fulfilled already, or moved from.
    template <typename... Args>
        requires std::constructible_from<Result<T>, std::in_place_t, Args...>
    void setValue(Args&&... value) {
        fulfil(Result<T>{std::in_place, std::forward<Args>(value)...});
    }
    void setError(std::error_code error) { fulfil(failure(error)); }

private:
    void fulfil(Result<T> result) {
        if (!state_ || fulfilled_) throw std::logic_error{"a Promise can be fulfilled only once"};
        fulfilled_ = true;
        std::shared_ptr { state_ } -> fulfil(result); // a copy, as the waiter may destroy this at once
    }

    std::shared_ptr<detail::PromiseState<T>> state_ = std::make_shared<detail::PromiseState<T>>();
    bool fulfilled_ = false;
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
