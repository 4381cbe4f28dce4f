#pragma once

#include <pinwheel/core/detail/sched/outcome.hpp>
#include <pinwheel/core/detail/sync/shared_channel.hpp>

#include <memory>
#include <mutex>
#include <optional>

namespace pinwheel::detail {

/// Where results arrive: one Future's own, or an AwaitQueue's.
template <typename T>
class ResultQueue : public SharedChannel<Result<T>> {
public:
    /// For a void `T`, `std::monostate`.
    using Stored = typename Outcome<T>::Value;

    ResultQueue() noexcept : SharedChannel<Result<T>>{SIZE_MAX} {}

    [[nodiscard]] Result<T> next(Deadline deadline) { return flatten(this->receive(deadline)); }

    [[nodiscard]] Result<std::optional<Stored>> tryNext() {
        Result<std::optional<Result<T>>> received = this->tryReceive();
        if (!received) return failure(received.error());
        if (!received->has_value()) return std::optional<Stored>{};

        Result<T>& result = received->value();
        if (!result) return failure(result.error());
        if constexpr (std::is_void_v<T>) {
            return std::optional{Stored{}};
        } else {
            return std::optional<Stored>{std::in_place, std::move(*result)};
        }
    }
};

/// What a Promise and its Future share. A destructor breaks a promise and must not fail, so room for the result is set
/// aside beforehand.
template <typename T>
class PromiseState {
public:
    PromiseState() { own.reserve(); }

    /// False if the promise is fulfilled already. If moving the value throws, the promise stays unfulfilled.
    bool fulfil(Result<T>& result) {
        const std::lock_guard lock{mutex_};
        if (fulfilled_) return false;
        ResultQueue<T>& destination = redirected_ ? *redirected_ : own;
        destination.sendReserved(result);
        fulfilled_ = true;
        own.close();
        return true;
    }

    /// Sends the result to an AwaitQueue instead, whether or not the result has come.
    void redirect(std::shared_ptr<ResultQueue<T>> queue) {
        const std::lock_guard lock{mutex_};
        const WaitSet::Pause pause; // looking at `own` is not the caller's use of a source
        auto early = own.tryReceive();
        if (!early) return; // the result has been received already
        queue->reserve();
        if (*early) queue->sendReserved(**early);
        redirected_ = std::move(queue);
    }

    ResultQueue<T> own;

private:
    std::mutex mutex_; ///< Makes fulfilling and redirecting take turns.
    std::shared_ptr<ResultQueue<T>> redirected_;
    bool fulfilled_ = false;
};

} // namespace pinwheel::detail
