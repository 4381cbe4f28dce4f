#pragma once

// Redis's wire protocol: requests in, replies out.

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kv {

inline constexpr std::size_t maxValueBytes = std::size_t{64} << 20U;
inline constexpr std::size_t maxRequestBytes = std::size_t{256} << 20U;
inline constexpr std::size_t maxArguments = std::size_t{1} << 20U;
inline constexpr std::size_t maxLineBytes = std::size_t{64} << 10U;
inline constexpr std::size_t maxUnsentBytes = std::size_t{256} << 20U;

/// A command's name, then its arguments.
using Words = std::span<const std::string_view>;

/// As strict as Redis: no blanks, no plus sign, no leading zero.
[[nodiscard]] std::optional<std::int64_t> parseInteger(std::string_view text) noexcept;
/// Whether `word` is `lowerCase`, in any letter case.
[[nodiscard]] bool is(std::string_view word, std::string_view lowerCase) noexcept;

/// After this, nobody knows where the next command begins.
struct ProtocolError : std::runtime_error {
    using runtime_error::runtime_error;
};

/// Reads commands, as arrays or as lines of text. It remembers how far it got, so a long one is read only once.
class Parser {
public:
    /// If all of the first command is in `input`, appends its words, perhaps none, and gives its length. Otherwise
    /// gives zero, and the next call must offer the same bytes and more. Throws `ProtocolError`.
    [[nodiscard]] std::size_t parse(std::string_view input, std::vector<std::string_view>& words);
    /// Words point into the input, or into storage that this frees.
    void releaseWords() noexcept { unquoted_.clear(); }

private:
    [[nodiscard]] std::size_t parseLine(std::string_view input, std::vector<std::string_view>& words);
    /// The number after the marker at `position_`, which then moves past that line.
    [[nodiscard]] std::optional<std::int64_t> takeLength(std::string_view input, std::int64_t least, std::size_t most,
                                                         const char* kind);

    std::size_t position_ = 0;
    std::size_t wanted_ = 0;                                 ///< Words in the array being read.
    std::vector<std::pair<std::size_t, std::size_t>> found_; ///< Offsets and lengths, as the input may move.
    std::deque<std::string> unquoted_;
};

/// Appends replies to a text.
struct Reply {
    std::string& text;
    bool resp3 = false;

    void status(std::string_view line) const { text.append("+").append(line).append("\r\n"); }
    void error(std::string_view message) const;
    void integer(std::int64_t number) const { header(':', number); }
    void bulk(std::string_view bytes) const;
    void null() const { text += resp3 ? "_\r\n" : "$-1\r\n"; }
    void array(std::size_t size) const { header('*', static_cast<std::int64_t>(size)); }
    void map(std::size_t pairs) const { resp3 ? header('%', static_cast<std::int64_t>(pairs)) : array(2 * pairs); }
    void header(char marker, std::int64_t number) const;
};

inline constexpr std::string_view notAnInteger = "ERR value is not an integer or out of range";
inline constexpr std::string_view syntaxError = "ERR syntax error";

} // namespace kv
