#pragma once

// The replies of Redis's wire protocol.

#include "memory/output.hpp"

#include <cstdint>
#include <string_view>

namespace kv {

enum class Protocol : std::uint8_t { Resp2 = 2, Resp3 = 3 };

/// Appends replies to an Output. The calls for arrays, sets and maps write a header, and the elements follow. No call
/// waits; all throw `std::bad_alloc`.
class Reply {
public:
    Reply(Output& output, Protocol protocol) noexcept : output_{output}, resp3_{protocol == Protocol::Resp3} {}

    void ok() const { output_.append("+OK\r\n"); }
    void status(std::string_view line) const;
    void error(std::string_view message) const;
    void integer(std::int64_t number) const { header(':', number); }
    void bulk(const Value& value) const;
    /// Copies the text without a yield, so the text must be short.
    void bulk(std::string_view text) const { bulk(Value{text}); }
    /// Text that a client should show as it is.
    void verbatim(std::string_view text) const;
    void null() const { output_.append(resp3_ ? "_\r\n" : "$-1\r\n"); }
    void array(std::size_t size) const { header('*', static_cast<std::int64_t>(size)); }
    void set(std::size_t size) const { header(resp3_ ? '~' : '*', static_cast<std::int64_t>(size)); }
    void map(std::size_t pairs) const;

private:
    void header(char marker, std::int64_t number) const;

    Output& output_;
    bool resp3_;
};

inline constexpr std::size_t maxExcerptBytes = 128;

/// What an error quotes of a client's word.
[[nodiscard]] std::string_view excerpt(std::string_view word, std::size_t most = maxExcerptBytes) noexcept;

inline constexpr std::string_view notAnInteger = "ERR value is not an integer or out of range";
inline constexpr std::string_view syntaxError = "ERR syntax error";

} // namespace kv
