#include "http/static/paths.hpp"

#include "http/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace pinwheel::detail {
namespace {

/// `.well-known` is public by its definition, in RFC 8615.
bool isDotFile(std::string_view name) noexcept { return name.starts_with('.') && name != ".well-known"; }

/// Leaves the path and the query of a target that is a whole URL.
std::string_view withoutOrigin(std::string_view target) noexcept {
    constexpr std::string_view separator = "://";
    if (target.starts_with('/') || !target.contains(separator)) return target;
    target.remove_prefix(target.find(separator) + separator.size());
    return target.substr(std::min(target.find_first_of("/?"), target.size()));
}

/// Escapes all that is not printable ASCII, and the backslash, which a browser takes for a slash.
void appendForLocation(std::string& location, std::string_view text) {
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (byte > ' ' && byte <= '~' && byte != '\\') {
            location += character;
        } else {
            fmt::format_to(std::back_inserter(location), "%{:02X}", byte);
        }
    }
}

} // namespace

bool isEntryName(std::string_view name) noexcept {
    constexpr std::size_t longestName = 255;
    if (name.empty() || name.size() > longestName || name == "." || name == "..") return false;
    return !name.contains('/') && !name.contains('\0');
}

std::optional<std::string> decodeFilePath(std::string_view raw, DotFiles dotFiles) {
    std::string path;
    while (!raw.empty()) {
        const std::string_view segment = raw.substr(0, raw.find('/'));
        raw.remove_prefix(segment.size());

        const std::size_t start = path.size();
        const bool escapesAreValid = appendDecoded(path, segment, PlusSign::Literal);
        const std::string_view name = std::string_view{path}.substr(start);
        if (!escapesAreValid || !isEntryName(name)) return std::nullopt;
        if (dotFiles == DotFiles::Hidden && isDotFile(name)) return std::nullopt;

        if (raw.starts_with('/')) {
            raw.remove_prefix(1);
            path += '/';
        }
    }
    return path;
}

std::string locationWithSlash(std::string_view target) {
    target = withoutOrigin(target);
    std::string_view path = target.substr(0, target.find('?'));
    const std::string_view query = target.substr(path.size());
    // After two slashes, a client would take the first segment for a host.
    path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));

    std::string location = "/";
    appendForLocation(location, path);
    if (!location.ends_with('/')) location += '/';
    appendForLocation(location, query);
    return location;
}

} // namespace pinwheel::detail
