#include "http/static/byte_ranges.hpp"

#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>
#include <limits>
#include <optional>

namespace pinwheel::detail {
namespace {

/// The bytes from `begin` up to `end`, which are none unless `begin` is the less.
struct ByteInterval {
    std::uint64_t begin;
    std::uint64_t end;
};

/// None unless the text is a number that can be an offset in a file.
std::optional<std::uint64_t> parseBytePosition(std::string_view text) noexcept {
    constexpr std::uint64_t greatest = std::numeric_limits<std::int64_t>::max();
    const std::optional<std::uint64_t> position = parseNumber<std::uint64_t>(text);
    if (!position || *position > greatest) return std::nullopt;
    return position;
}

/// Parses "first-last", "first-" or "-count", and cuts it to the file. None if it is malformed.
std::optional<ByteInterval> parseByteInterval(std::string_view text, std::uint64_t size) noexcept {
    const std::size_t dash = text.find('-');
    if (dash == std::string_view::npos) return std::nullopt;
    const std::string_view beforeDash = text.substr(0, dash);
    const std::string_view afterDash = text.substr(dash + 1);

    if (beforeDash.empty()) {
        const std::optional<std::uint64_t> count = parseBytePosition(afterDash);
        if (!count) return std::nullopt;
        return ByteInterval{size - std::min(*count, size), size};
    }
    const std::optional<std::uint64_t> first = parseBytePosition(trimmed(beforeDash));
    if (!first) return std::nullopt;
    if (afterDash.empty()) return ByteInterval{*first, size};
    const std::optional<std::uint64_t> last = parseBytePosition(trimmed(afterDash));
    if (!last) return std::nullopt;
    return ByteInterval{*first, std::min(*last + 1, size)};
}

} // namespace

RangeSelection selectRanges(std::string_view header, std::uint64_t size) {
    using Kind = RangeSelection::Kind;
    constexpr std::string_view unit = "bytes=";
    if (!equalsIgnoringCase(header.substr(0, unit.size()), unit)) return {Kind::Whole};
    std::string_view list = header.substr(unit.size());
    if (list.empty()) return {Kind::Whole};

    std::vector<ByteRange> parts;
    std::uint64_t total = 0;
    bool asksTooMuch = false;
    while (!list.empty()) {
        const std::string_view element = takeListElement(list);
        if (element.empty()) break;
        const std::optional<ByteInterval> interval = parseByteInterval(element, size);
        if (!interval) return {Kind::Unsatisfiable};
        // `Content-Range` has no way to say "all of an empty file".
        if (size == 0 && interval->begin == 0) return {Kind::Whole};
        if (interval->begin >= interval->end) continue;

        const std::uint64_t length = interval->end - interval->begin;
        if (parts.size() == mostByteRanges || length > size - total) asksTooMuch = true;
        if (asksTooMuch) continue; // the rest may still be malformed
        parts.push_back({interval->begin, length});
        total += length;
    }
    if (asksTooMuch) return {Kind::Whole};
    if (parts.empty()) return {Kind::Unsatisfiable};
    return {Kind::Parts, std::move(parts)};
}

} // namespace pinwheel::detail
