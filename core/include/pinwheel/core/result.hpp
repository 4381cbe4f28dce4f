#pragma once

/// @file
/// How calls fail: `Result`, `Error` and `PINWHEEL_TRY`.

#include <concepts>
#include <expected>
#include <system_error>
#include <type_traits>
#include <utility>

namespace pinwheel {

/// A value, or the outside reason why there is none. The error compares with `std::errc` and with `Error`.
template <typename T>
using Result = std::expected<T, std::error_code>;

/// The failures that `std::errc` has no name for, or whose remedy it does not give. The numbers are stable.
enum class Error {
    Stopped = 1,       ///< The reactor, runtime or server has stopped, or is stopping.
    Closed,            ///< The channel, source, socket or file was closed.
    NoEpollIdler,      ///< The call needs a descriptor, and `Config::registerDefaultIdler` is false.
    TooManyFibers,     ///< `Config::maxFibers` is reached. Equals `std::errc::resource_unavailable_try_again`.
    TooManyMappings,   ///< `vm.max_map_count` is reached. Equals `std::errc::not_enough_memory`.
    DescriptorLimit,   ///< `RLIMIT_NOFILE` is reached. Equals `std::errc::too_many_files_open`.
    InvalidAddress,    ///< The text is not an address. Equals `std::errc::invalid_argument`.
    BrokenPromise,     ///< The Promise was dropped unfulfilled.
    EndOfStream,       ///< The stream ended before all that was asked for had come.
    NulInPath,         ///< The path has a NUL in it. Equals `std::errc::invalid_argument`.
    Misaligned,        ///< A direct call breaks `File::alignment`. Equals `std::errc::invalid_argument`.
    NoDirectIo,        ///< The file cannot be opened for direct I/O. Equals `std::errc::invalid_argument`.
    FileLocked,        ///< Another File has the lock. Equals `std::errc::operation_would_block`.
    BuiltWithoutUring, ///< Pinwheel was built without liburing. Equals `std::errc::function_not_supported`.
    ThreadLimit,       ///< A read or write needs a thread. Equals `std::errc::resource_unavailable_try_again`.
    Lagged,            ///< A subscriber fell further behind than its backlog allows.
};

/// Lets an `Error` convert to `std::error_code`. Never waits; any thread.
[[nodiscard]] std::error_code make_error_code(Error error) noexcept; // NOLINT(readability-identifier-naming)

/// The failed state of any `Result`: `return failure(std::errc::timed_out);`. Never waits; any thread.
[[nodiscard]] inline std::unexpected<std::error_code> failure(std::error_code code) noexcept {
    return std::unexpected{code};
}

/// As above, for a standard error.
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

template <typename T>
concept NestedResult = isResult<T> && isResult<typename T::value_type>;

/// The value of a `Result` that is known to have one.
template <typename T>
T takeValue(Result<T>& result) {
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// The value is itself a `Result`, whose error must not be dropped either.
template <typename T>
[[nodiscard]] Result<T> takeValue(Result<Result<T>>& result) {
    return std::move(*result);
}

} // namespace detail

/// Turns a `Result<Result<T>>` into a `Result<T>`, with whichever error there was. Never waits; any thread.
///
/// A call with a deadline wraps its function's result, so a function that gives a `Result` ends up with two:
///
///     Result<Row> row = flatten(submitTo(shard, [&] { return table.find(key); }, 50ms));
template <detail::NestedResult Nested>
[[nodiscard]] typename Nested::value_type flatten(Nested nested) {
    if (!nested) return failure(nested.error());
    return std::move(*nested);
}

} // namespace pinwheel

/// Gives the value of a `Result`, or else returns its error from the enclosing function.
///
/// That function must return a `Result`, and a lambda must say so with `-> Result<T>`. An lvalue is copied, and
/// temporaries in the argument end with the macro. For a `Result` inside a `Result`, use `flatten` first.
///
///     Result<void> echoOnce(TcpStream& stream, std::span<char> buffer) {
///         const std::size_t count = PINWHEEL_TRY(stream.read(buffer));
///         PINWHEEL_TRY(stream.writeAll({buffer.data(), count}));
///         return {};
///     }
#define PINWHEEL_TRY(...) PINWHEEL_DETAIL_TRY(PINWHEEL_DETAIL_NAME(__COUNTER__), __VA_ARGS__)

/// @cond
// Each use has a variable of its own, so that a nested use shadows nothing.
#define PINWHEEL_DETAIL_NAME(number) PINWHEEL_DETAIL_PASTE(pinwheelTried, number)
#define PINWHEEL_DETAIL_PASTE(left, right) left##right

// A statement expression, which GCC and Clang have, is the only expression that can return from its function.
// The braces make it an error for a lambda to deduce its return type from this `return`.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define PINWHEEL_DETAIL_TRY(name, ...)                                                                                 \
    __extension__({                                                                                                    \
        auto name = (__VA_ARGS__);                                                                                     \
        if (!name.has_value()) return {::pinwheel::failure(name.error())};                                             \
        ::pinwheel::detail::takeValue(name);                                                                           \
    })
// NOLINTEND(bugprone-macro-parentheses)
/// @endcond

/// @cond
// Lets an `Error` be compared with a `std::error_code`, and be stored in one.
template <>
struct std::is_error_code_enum<pinwheel::Error> : std::true_type {};
/// @endcond
