#include "resp.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace kv {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";

/// Takes what follows a backslash within double quotes.
char takeEscape(std::string_view& line) {
    unsigned char byte = 0;
    if (line.size() >= 3 && line[0] == 'x' &&
        std::from_chars(line.data() + 1, line.data() + 3, byte, 16).ptr == line.data() + 3) {
        line.remove_prefix(3);
        return static_cast<char>(byte);
    }
    const char letter = line[0];
    line.remove_prefix(1);
    const std::size_t known = std::string_view{"nrtba"}.find(letter);
    return known != std::string_view::npos ? "\n\r\t\b\a"[known] : letter;
}

std::string takeWord(std::string_view& line) {
    std::string word;
    char quote = 0;
    while (!line.empty() && (quote != 0 || !blanks.contains(line[0]))) {
        const char next = line[0];
        line.remove_prefix(1);
        if (quote == 0 && (next == '"' || next == '\'')) {
            quote = next;
        } else if (quote != 0 && next == quote) {
            if (line.empty() || blanks.contains(line[0])) return word;
            break;
        } else if (next == '\\' && !line.empty() && (quote == '"' || (quote == '\'' && line[0] == quote))) {
            word += takeEscape(line);
        } else {
            word += next;
        }
    }
    if (quote != 0) throw ProtocolError{"unbalanced quotes in request"};
    return word;
}

} // namespace

std::optional<std::int64_t> parseInteger(std::string_view text) noexcept {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end() || (text != "0" && text[text[0] == '-' ? 1 : 0] == '0'))
        return std::nullopt;
    return number;
}

bool is(std::string_view word, std::string_view lowerCase) noexcept {
    return std::ranges::equal(word, lowerCase, {}, [](char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; });
}

std::size_t Parser::parse(std::string_view input, std::vector<std::string_view>& words) {
    if (input.empty()) return 0;
    if (input[0] != '*') return parseLine(input, words);
    if (position_ == 0) {
        const auto count = takeLength(input, INT64_MIN, maxArguments, "multibulk");
        if (!count) return 0;
        wanted_ = static_cast<std::size_t>(std::max<std::int64_t>(*count, 0));
        found_.clear();
    }
    while (found_.size() < wanted_) {
        const std::size_t start = position_;
        if (start == input.size()) return 0;
        if (input[start] != '$') throw ProtocolError{"expected '$', got '" + std::string{input[start]} + "'"};
        const auto length = takeLength(input, 0, maxValueBytes, "bulk");
        if (!length) return 0;
        const std::size_t end = position_ + static_cast<std::size_t>(*length);
        if (end > maxRequestBytes) throw ProtocolError{"too big request"};
        if (end + 2 > input.size()) return position_ = start, 0;
        if (input.substr(end, 2) != "\r\n") throw ProtocolError{"expected CRLF after a bulk string"};
        found_.emplace_back(position_, *length);
        position_ = end + 2;
    }
    for (const auto& [offset, length] : found_) words.push_back(input.substr(offset, length));
    return std::exchange(position_, 0);
}

std::optional<std::int64_t> Parser::takeLength(std::string_view input, std::int64_t least, std::size_t most,
                                               const char* kind) {
    if (const std::string_view next = input.substr(position_ + 1);
        next.size() >= 4 && next[0] > '0' && next[0] <= '9') { // nearly all have a digit or two
        if (next[1] == '\r' && next[2] == '\n') return position_ += 4, next[0] - '0';
        if (next[1] >= '0' && next[1] <= '9' && next[2] == '\r' && next[3] == '\n')
            return position_ += 5, 10 * (next[0] - '0') + next[1] - '0';
    }
    constexpr std::size_t longest = 22; // a sign, 19 digits and CRLF
    const std::string_view line = input.substr(position_ + 1, longest);
    const auto end = static_cast<std::size_t>(std::ranges::find(line, '\n') - line.begin());
    if (end == line.size() && end < longest) return std::nullopt;
    const auto length =
        end != line.size() && end != 0 && line[end - 1] == '\r' ? parseInteger(line.substr(0, end - 1)) : std::nullopt;
    if (!length || *length < least || std::cmp_greater(*length, most))
        throw ProtocolError{"invalid " + std::string{kind} + " length"};
    position_ += end + 2;
    return length;
}

std::size_t Parser::parseLine(std::string_view input, std::vector<std::string_view>& words) {
    const std::size_t end = input.find('\n', position_);
    position_ = std::min(end, input.size());
    if (position_ > maxLineBytes) throw ProtocolError{"too big inline request"};
    if (end == std::string_view::npos) return 0;
    for (std::string_view line = input.substr(0, end);;) {
        line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
        if (line.empty()) return std::exchange(position_, 0) + 1;
        words.emplace_back(unquoted_.emplace_back(takeWord(line)));
    }
}

void Reply::header(char marker, std::int64_t number) const {
    std::array<char, 24> line{marker};
    char* end = std::to_chars(&line[1], &line[22], number).ptr;
    text.append(line.data(), std::ranges::copy(std::string_view{"\r\n"}, end).out);
}

void Reply::error(std::string_view message) const {
    text += '-';
    for (const char c : message) text += c == '\r' || c == '\n' ? ' ' : c; // it may quote the client
    text += "\r\n";
}

void Reply::bulk(std::string_view bytes) const {
    header('$', std::ssize(bytes));
    text.append(bytes).append("\r\n");
}

} // namespace kv
