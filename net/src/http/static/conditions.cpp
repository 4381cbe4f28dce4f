#include "http/static/conditions.hpp"

#include "http/dates.hpp"
#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>
#include <optional>

namespace pinwheel::detail {
namespace {

/// As `takeListElement`, but a comma between quotes is part of its tag.
std::string_view takeEntityTag(std::string_view& list) noexcept {
    std::size_t length = 0;
    bool isQuoted = false;
    for (const char character : list) {
        if (character == ',' && !isQuoted) break;
        if (character == '"') isQuoted = !isQuoted;
        ++length;
    }
    const std::string_view tag = trimmed(list.substr(0, length));
    list.remove_prefix(std::min(length + 1, list.size()));
    return tag;
}

/// Whether the header `name` has the tag, on any of its lines. None if there is no such header.
std::optional<bool> headerHasEntityTag(std::span<const HttpField> headers, std::string_view name,
                                       std::string_view entityTag, TagComparison comparison) noexcept {
    std::optional<bool> hasTag;
    for (const HttpField& header : headers) {
        if (!isKeyword(header.name, name)) continue;
        if (listHasEntityTag(header.value, entityTag, comparison)) return true;
        hasTag = false;
    }
    return hasTag;
}

/// The value of a header that is no list. Several lines are malformed, and give an empty value.
std::optional<std::string_view> soleValueOf(std::span<const HttpField> headers, std::string_view name) noexcept {
    std::optional<std::string_view> value;
    for (const HttpField& header : headers) {
        if (!isKeyword(header.name, name)) continue;
        if (value) return "";
        value = header.value;
    }
    return value;
}

/// None if the header is missing or malformed.
std::optional<std::chrono::sys_seconds> dateInHeader(std::span<const HttpField> headers, std::string_view name,
                                                     std::chrono::sys_seconds now) noexcept {
    const std::optional<std::string_view> value = soleValueOf(headers, name);
    if (!value) return std::nullopt;
    return parseHttpDate(*value, now);
}

bool isVersionThatClientRequires(std::span<const HttpField> headers, const Validators& file,
                                 std::chrono::sys_seconds now) noexcept {
    const std::optional<bool> hasTag = headerHasEntityTag(headers, "if-match", file.entityTag, TagComparison::Strong);
    if (hasTag) return *hasTag;
    const std::optional<std::chrono::sys_seconds> date = dateInHeader(headers, "if-unmodified-since", now);
    return !date || file.lastModified <= *date;
}

bool isVersionThatClientHas(std::span<const HttpField> headers, const Validators& file,
                            std::chrono::sys_seconds now) noexcept {
    const std::optional<bool> hasTag =
        headerHasEntityTag(headers, "if-none-match", file.entityTag, TagComparison::Weak);
    if (hasTag) return *hasTag;
    // Only the very date counts, as section 13.1.3 allows. A client with a later one has a version that was rolled
    // back.
    return dateInHeader(headers, "if-modified-since", now) == file.lastModified;
}

} // namespace

bool listHasEntityTag(std::string_view list, std::string_view entityTag, TagComparison comparison) noexcept {
    if (list == "*") return true;
    constexpr std::string_view weakPrefix = "W/";
    while (!list.empty()) {
        std::string_view tag = takeEntityTag(list);
        if (comparison == TagComparison::Weak && tag.starts_with(weakPrefix)) tag.remove_prefix(weakPrefix.size());
        if (tag == entityTag) return true;
    }
    return false;
}

Precondition evaluatePreconditions(std::span<const HttpField> headers, const Validators& file,
                                   std::chrono::sys_seconds now) noexcept {
    if (!isVersionThatClientRequires(headers, file, now)) return Precondition::Failed;
    if (isVersionThatClientHas(headers, file, now)) return Precondition::NotModified;
    return Precondition::Holds;
}

bool ifRangeHolds(std::span<const HttpField> headers, const Validators& file, std::chrono::sys_seconds now) noexcept {
    const std::optional<std::string_view> value = soleValueOf(headers, "if-range");
    if (!value) return true;
    return *value == file.entityTag || parseHttpDate(*value, now) == file.lastModified;
}

} // namespace pinwheel::detail
