#include "reply.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace kv {

void Reply::header(char marker, std::int64_t number) const {
    std::array<char, 24> line{marker};
    char* end = std::to_chars(&line[1], &line[22], number).ptr;
    end = std::ranges::copy(std::string_view{"\r\n"}, end).out;
    output_.append(std::string_view{line.data(), end});
}

void Reply::status(std::string_view line) const {
    output_.append("+");
    output_.append(line);
    output_.append("\r\n");
}

void Reply::error(std::string_view message) const {
    std::string line{message};
    std::ranges::replace_if(line, [](char c) { return c == '\r' || c == '\n'; }, ' '); // a message may quote the client
    output_.append("-");
    output_.append(line);
    output_.append("\r\n");
}

void Reply::bulk(const Value& value) const {
    header('$', std::ssize(value.bytes));
    output_.append(value);
    output_.append("\r\n");
}

void Reply::verbatim(std::string_view text) const {
    if (!resp3_) {
        bulk(text);
        return;
    }
    constexpr std::string_view format = "txt:";
    header('=', std::ssize(format) + std::ssize(text));
    output_.append(format);
    output_.append(text);
    output_.append("\r\n");
}

void Reply::map(std::size_t pairs) const {
    if (resp3_) {
        header('%', static_cast<std::int64_t>(pairs));
    } else {
        array(2 * pairs);
    }
}

std::string_view excerpt(std::string_view word, std::size_t most) noexcept {
    word = word.substr(0, most);
    return word.substr(0, word.find('\0'));
}

} // namespace kv
