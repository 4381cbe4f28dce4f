// The parsers behind `staticFiles`. Each takes the same bytes, and what it gives must be safe to act on.

#include "fuzz.hpp"

#include <http/dates.hpp>
#include <http/static/byte_ranges.hpp>
#include <http/static/conditions.hpp>
#include <http/static/paths.hpp>
#include <http/syntax.hpp>

#include <array>
#include <limits>

namespace {

using namespace pinwheel::detail;
using namespace std::chrono_literals;

constexpr std::chrono::sys_seconds today = std::chrono::sys_days{2026y / 1 / 1};

void checkRanges(std::string_view header, std::uint64_t size) {
    const RangeSelection selection = selectRanges(header, size);
    require(selection.parts.empty() == (selection.kind != RangeSelection::Kind::Parts));
    require(selection.parts.size() <= mostByteRanges);

    std::uint64_t unclaimed = size;
    std::string plainHeader = "bytes=";
    for (const ByteRange part : selection.parts) {
        require(part.length > 0 && part.offset < size && part.length <= size - part.offset);
        require(part.length <= unclaimed);
        unclaimed -= part.length;
        plainHeader += std::to_string(part.offset) + "-" + std::to_string(part.last()) + ",";
    }
    if (!selection.parts.empty()) require(selectRanges(plainHeader, size) == selection);
}

void checkDate(std::string_view text) {
    const std::optional<std::chrono::sys_seconds> time = parseHttpDate(text, today);
    constexpr std::chrono::sys_days endOfFourDigits{10000y / 1 / 1}; // a leap second can reach it
    if (time && *time < endOfFourDigits) require(parseHttpDate(formatHttpDate(*time), today) == time);
}

void checkConditions(std::string_view value) {
    const Validators file{.entityTag = R"("a-1")", .lastModified = std::chrono::sys_days{1994y / 11 / 6}};
    const bool matchesStrongly = listHasEntityTag(value, file.entityTag, TagComparison::Strong);
    const bool matchesWeakly = listHasEntityTag(value, file.entityTag, TagComparison::Weak);
    if (matchesStrongly) require(matchesWeakly);
    if (matchesWeakly) require(value == "*" || value.contains(file.entityTag));

    const auto judge = [&](std::string_view name) {
        const std::array headers{pinwheel::HttpField{name, value}};
        return evaluatePreconditions(headers, file, today);
    };
    require(judge("If-Match") == (matchesStrongly ? Precondition::Holds : Precondition::Failed));
    require(judge("If-None-Match") == (matchesWeakly ? Precondition::NotModified : Precondition::Holds));
    require(judge("If-Modified-Since") != Precondition::Failed);
    require(judge("If-Unmodified-Since") != Precondition::NotModified);

    const std::array headers{pinwheel::HttpField{"If-Range", value}};
    if (ifRangeHolds(headers, file, today)) require(matchesStrongly || parseHttpDate(value, today));
}

void checkPath(std::string_view raw) {
    const std::optional<std::string> path = decodeFilePath(raw, DotFiles::Served);
    if (!path) return;
    require(!path->contains('\0') && !("/" + *path).contains("//"));
    const std::string enclosed = "/" + *path + "/";
    require(!enclosed.contains("/../") && !enclosed.contains("/./"));
}

void checkLocation(std::string_view target) {
    const std::string location = locationWithSlash(target);
    require(location.starts_with('/') && !location.starts_with("//"));
    require(isFieldValue(location) && location.find_first_of("\\\t ") == std::string::npos);
}

} // namespace

void fuzz(std::string_view bytes) {
    constexpr std::array<std::uint64_t, 4> sizes{0, 1, 1000, std::numeric_limits<std::int64_t>::max()};
    for (const std::uint64_t size : sizes) checkRanges(bytes, size);
    checkDate(bytes);
    checkConditions(bytes);
    checkPath(bytes);
    checkLocation(bytes);
}
