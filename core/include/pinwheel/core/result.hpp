#pragma once

#include <concepts>
#include <expected>
#include <system_error>
#include <type_traits>

namespace pinwheel {

/// A value, or the outside reason why there is none. The error compares with `std::errc` and with `Error`.
template <typename T>
using Result = std::expected<T, std::error_code>;

/// The failures that `std::errc` has no name for, or whose remedy it does not give. The numbers are stable.
enum class Error {
    Stopped = 1,     ///< The reactor, runtime or server has stopped, or is stopping.
    Closed,          ///< The channel, source or socket was closed.
    NoEpollIdler,    ///< The call needs a descriptor, and `Config::registerDefaultIdler` is false.
    TooManyFibers,   ///< `Config::maxFibers` is reached. Equals `std::errc::resource_unavailable_try_again`.
    TooManyMappings, ///< `vm.max_map_count` is reached. Equals `std::errc::not_enough_memory`.
    DescriptorLimit, ///< `RLIMIT_NOFILE` is reached. Equals `std::errc::too_many_files_open`.
    InvalidAddress,  ///< The text is not an address. Equals `std::errc::invalid_argument`.
    BrokenPromise,   ///< The Promise was dropped unfulfilled.
    EndOfStream,     ///< The stream ended before all that was asked for had come.
};

/// Lets an `Error` convert to `std::error_code`. Never waits; any thread.
[[nodiscard]] std::error_code make_error_code(Error error) noexcept; // NOLINT(readability-identifier-naming)

/// The failed state of any `Result`: `return failure(std::errc::timed_out);`. Never waits; any thread.
[[nodiscard]] inline std::unexpected<std::error_code> failure(std::error_code code) noexcept {
    return std::unexpected{code};
}
[[nodiscard]] inline std::unexpected<std::error_code> failure(std::errc code) noexcept {
    return failure(std::make_error_code(code));
}

namespace detail {

template <typename T>
inline constexpr bool isResult = false;
template <typename T>
inline constexpr bool isResult<Result<T>> = true;

/// What calling an `F` gives, as a value that can be stored.
template <typename F, typename... Args>
using ValueOf = std::remove_cvref_t<std::invoke_result_t<F&, Args...>>;

/// Turns an `errno` value into a code whose message names the remedy, where we know one.
[[nodiscard]] std::error_code systemError(int number) noexcept;

} // namespace detail
} // namespace pinwheel

template <>
struct std::is_error_code_enum<pinwheel::Error> : std::true_type {};
