#pragma once

#include <pinwheel/core/cancel.hpp>

#include <concepts>
#include <exception>
#include <functional>
#include <optional>
#include <type_traits>
#include <variant>

namespace pinwheel::detail {

/// Throws `Cancelled` in a fiber that is itself cancelled, and otherwise `std::errc::operation_canceled`.
[[noreturn]] void throwCancellation();

/// How a function ended, kept for whoever asked for it: with a value, with an exception, or else cancelled.
template <typename T>
struct Outcome {
    using Value = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

    std::optional<Value> value = {};
    std::exception_ptr error = {};

    template <std::invocable F>
    void capture(F&& function) noexcept {
        try {
            if constexpr (std::is_void_v<T>) {
                std::invoke(std::forward<F>(function));
                value.emplace();
            } else {
                value.emplace(std::invoke(std::forward<F>(function)));
            }
        } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): recorded as neither a value nor an error
        } catch (...) {
            error = std::current_exception();
        }
    }

    [[nodiscard]] bool wasCancelled() const noexcept { return !value && !error; }

    /// Gives the value, or throws the exception or the cancellation.
    T take() {
        if (!value) [[unlikely]] {
            throwFailure();
        }
        if constexpr (!std::is_void_v<T>) return std::move(*value);
    }

    /// `take`, for the calls that give a `Result`.
    Result<T> takeResult() {
        if constexpr (std::is_void_v<T>) {
            take();
            return {};
        } else {
            return Result<T>{std::in_place, take()};
        }
    }

    /// For a function that `deadline` cancels.
    Result<T> takeResult(Deadline deadline) {
        if (wasCancelled() && !isCancelled() && now() >= deadline.when()) return failure(std::errc::timed_out);
        return takeResult();
    }

private:
    [[noreturn]] void throwFailure() {
        const std::exception_ptr taken = std::exchange(error, nullptr);
        if (taken) std::rethrow_exception(taken);
        throwCancellation();
    }
};

} // namespace pinwheel::detail
