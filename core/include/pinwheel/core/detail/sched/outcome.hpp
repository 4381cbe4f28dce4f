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

/// How a call ended, kept for whoever asked for it: with a value, with an exception, or else cancelled.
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
        } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): recorded by the absence of both
        } catch (...) {
            error = std::current_exception();
        }
    }

    [[nodiscard]] bool wasCancelled() const noexcept { return !value && !error; }

    T take() {
        if (!value) [[unlikely]] {
            if (error) std::rethrow_exception(std::exchange(error, nullptr));
            throwCancellation();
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

    /// For a call that `deadline` cancels.
    Result<T> takeResult(Deadline deadline) {
        if (wasCancelled() && !isCancelled() && now() >= deadline.when()) return failure(std::errc::timed_out);
        return takeResult();
    }
};

} // namespace pinwheel::detail
