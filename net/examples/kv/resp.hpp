#pragma once

// The requests of Redis's wire protocol. No call waits; any thread.

#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kv {

inline constexpr std::size_t maxValueBytes = std::size_t{64} << 20U;
inline constexpr std::size_t maxRequestBytes = std::size_t{256} << 20U;
inline constexpr std::size_t maxArguments = std::size_t{1} << 20U;
inline constexpr std::size_t maxLineBytes = std::size_t{64} << 10U;

/// A command's name, then its arguments.
using Words = std::span<const std::string_view>;

/// As strict as Redis: no blanks, no plus sign, no leading zero.
[[nodiscard]] std::optional<std::int64_t> parseInteger(std::string_view text) noexcept;

[[nodiscard]] constexpr char toLower(char letter) noexcept {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// For ASCII, whatever the locale.
[[nodiscard]] std::string toUpper(std::string_view name);

/// Whether `word` is `lowerCase`, in any letter case.
[[nodiscard]] constexpr bool is(std::string_view word, std::string_view lowerCase) noexcept {
    return std::ranges::equal(word, lowerCase, {}, toLower);
}

/// Malformed input hides where the next command begins, so the connection cannot go on after this error.
struct ProtocolError : std::runtime_error {
    using runtime_error::runtime_error;
};

/// One whole command, known to be well formed.
class Request {
public:
    /// `bulkStrings` is the elements of an array, as they are sent.
    Request(std::size_t length, std::size_t wordCount, const char* bulkStrings) noexcept
        : length_{length}, wordCount_{wordCount}, next_{bulkStrings} {}

    /// How many bytes of the input the request takes up.
    [[nodiscard]] std::size_t length() const noexcept { return length_; }
    /// Zero for an empty array or a blank line.
    [[nodiscard]] std::size_t wordCount() const noexcept { return wordCount_; }

    /// Gives each word in turn. Call it at most `wordCount` times.
    [[nodiscard]] std::string_view takeWord() noexcept {
        std::size_t size = 0;
        const char* digit = next_ + 1;
        for (; *digit != '\r'; ++digit) size = 10 * size + static_cast<std::size_t>(*digit - '0');
        const char* start = digit + 2;
        next_ = start + size + 2;
        return {start, size};
    }

private:
    std::size_t length_;
    std::size_t wordCount_;
    const char* next_;
};

/// Finds commands, sent as arrays or as lines of text. A long command arrives in many reads, so the parser remembers
/// how far it got, and a call takes time only for the bytes that are new.
class Parser {
public:
    /// The first command, if all of it is in `input`. Otherwise the next call must offer the same bytes and more.
    /// Throws `ProtocolError`.
    [[nodiscard]] std::optional<Request> parse(std::string_view input);
    /// The words of an inline command live in the parser. This frees them, so no earlier Request may be used
    /// afterwards.
    void releaseWords() noexcept { lines_.clear(); }

private:
    [[nodiscard]] std::optional<Request> parseArray(std::string_view input);
    [[nodiscard]] std::optional<Request> parseLine(std::string_view input);
    /// Moves `position_` past one bulk string. False if some of that has yet to come.
    [[nodiscard]] bool skipBulkString(std::string_view input);
    /// The number after the marker at `position_`, which then moves past that line. A negative one counts as zero.
    /// Gives `incomplete` if some of the line has yet to come: GCC would pass a `std::optional` through memory, in a
    /// way that stalls the CPU for a tenth of a GET's time.
    [[nodiscard]] std::size_t takeLength(std::string_view input, std::int64_t least, std::size_t most,
                                         const char* kind);
    /// The general case of `takeLength`. It is apart so that the usual one can be inlined.
    [[nodiscard, gnu::noinline]] std::size_t takeAnyLength(std::string_view input, std::int64_t least, std::size_t most,
                                                           const char* kind);

    static constexpr std::size_t incomplete = SIZE_MAX;

    std::size_t position_ = 0;
    std::size_t firstWord_ = 0; ///< An offset, as the input may move.
    std::size_t wordCount_ = 0;
    std::size_t wordsMissing_ = 0;
    std::forward_list<std::string> lines_; ///< Inline commands, rewritten as bulk strings.
};

} // namespace kv
