#pragma once

// From a request's target to a file's path, and to a folder's URL.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// Whether names that begin with a dot, other than ".well-known", are served.
enum class DotFiles : std::uint8_t { Hidden, Served };

/// Whether `name` can be one entry of a folder: it is not empty, "." or "..", not too long, and has no slash or NUL.
[[nodiscard]] bool isEntryName(std::string_view name) noexcept;

/// Decodes the part of a URL's path that lies below the mount. The result is empty, or is entry names with one slash
/// between them, and perhaps one after them. None if the URL names nothing that may be served.
///
/// Nothing is normalised, so a file has no second spelling with which to pass a check in middleware or in a proxy.
[[nodiscard]] std::optional<std::string> decodeFilePath(std::string_view raw, DotFiles dotFiles);

/// The value of `Location` that adds a slash to the path of `target`, and keeps its query. It never names a host.
[[nodiscard]] std::string locationWithSlash(std::string_view target);

} // namespace pinwheel::detail
