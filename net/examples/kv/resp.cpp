#include "resp.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace kv {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";
/// As in Redis, the other blanks are skipped before a word, but do not end one.
constexpr std::string_view wordEnds = " \t\r\n";
constexpr std::size_t longestInteger = 20; // a sign and 19 digits

std::size_t valueOfDigit(char digit) { return static_cast<std::size_t>(digit - '0'); }

void skipBlanks(std::string_view& line) { line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size())); }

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

std::string takeInlineWord(std::string_view& line) {
    std::string word;
    char quote = 0;
    while (!line.empty() && (quote != 0 || !wordEnds.contains(line[0]))) {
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
    if (text.size() > longestInteger) return std::nullopt;
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    const char firstDigit = text[0] == '-' ? text[1] : text[0];
    if (firstDigit == '0' && text != "0") return std::nullopt;
    return number;
}

std::string toUpper(std::string_view name) {
    std::string upper{name};
    for (char& letter : upper) {
        if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    }
    return upper;
}

std::optional<Request> Parser::parse(std::string_view input) {
    if (input.empty()) return std::nullopt;
    return input[0] == '*' ? parseArray(input) : parseLine(input);
}

std::optional<Request> Parser::parseArray(std::string_view input) {
    if (position_ == 0) {
        const std::size_t count = takeLength(input, INT64_MIN, maxArguments, "multibulk");
        if (count == incomplete) return std::nullopt;
        firstWord_ = position_;
        wordCount_ = count;
        wordsMissing_ = wordCount_;
    }
    while (wordsMissing_ != 0) {
        const bool isWhole = skipBulkString(input);
        if (!isWhole) return std::nullopt;
        --wordsMissing_;
    }
    const Request request{position_, wordCount_, input.data() + firstWord_};
    position_ = 0;
    return request;
}

inline bool Parser::skipBulkString(std::string_view input) {
    const std::size_t start = position_;
    if (start == input.size()) return false;
    if (input[start] != '$') throw ProtocolError{"expected '$', got '" + std::string{input[start]} + "'"};
    const std::size_t length = takeLength(input, 0, maxValueBytes, "bulk");
    if (length == incomplete) return false;
    const std::size_t end = position_ + length;
    if (end > maxRequestBytes) throw ProtocolError{"too big request"};
    if (end + 2 > input.size()) {
        position_ = start;
        return false;
    }
    if (input[end] != '\r' || input[end + 1] != '\n') throw ProtocolError{"expected CRLF after a bulk string"};
    position_ = end + 2;
    return true;
}

inline std::size_t Parser::takeLength(std::string_view input, std::int64_t least, std::size_t most, const char* kind) {
    // Nearly all lengths have one digit or two, so those have a quick path.
    const std::string_view next = input.substr(position_ + 1);
    if (next.size() >= 4 && next[0] > '0' && next[0] <= '9') {
        if (next[1] == '\r' && next[2] == '\n') {
            position_ += 4;
            return valueOfDigit(next[0]);
        }
        if (next[1] >= '0' && next[1] <= '9' && next[2] == '\r' && next[3] == '\n') {
            position_ += 5;
            return 10 * valueOfDigit(next[0]) + valueOfDigit(next[1]);
        }
    }
    return takeAnyLength(input, least, most, kind);
}

std::size_t Parser::takeAnyLength(std::string_view input, std::int64_t least, std::size_t most, const char* kind) {
    constexpr std::size_t longest = longestInteger + 2; // with CRLF
    const std::string_view line = input.substr(position_ + 1, longest);
    const auto end = static_cast<std::size_t>(std::ranges::find(line, '\n') - line.begin());
    if (end == line.size() && end < longest) return incomplete;
    const bool endsWithCrlf = end != line.size() && end != 0 && line[end - 1] == '\r';
    const auto length = endsWithCrlf ? parseInteger(line.substr(0, end - 1)) : std::nullopt;
    if (!length || *length < least || std::cmp_greater(*length, most))
        throw ProtocolError{"invalid " + std::string{kind} + " length"};
    position_ += end + 2;
    return static_cast<std::size_t>(std::max<std::int64_t>(*length, 0));
}

std::optional<Request> Parser::parseLine(std::string_view input) {
    const std::size_t end = input.find('\n', position_);
    position_ = std::min(end, input.size());
    if (position_ > maxLineBytes) throw ProtocolError{"too big inline request"};
    if (end == std::string_view::npos) return std::nullopt;
    position_ = 0;

    std::string bulkStrings;
    std::size_t wordCount = 0;
    std::string_view line = input.substr(0, end);
    skipBlanks(line);
    while (!line.empty()) {
        const std::string word = takeInlineWord(line);
        bulkStrings.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
        ++wordCount;
        skipBlanks(line);
    }
    if (wordCount == 0) return Request{end + 1, 0, nullptr};
    lines_.push_front(std::move(bulkStrings));
    return Request{end + 1, wordCount, lines_.front().data()};
}

} // namespace kv
