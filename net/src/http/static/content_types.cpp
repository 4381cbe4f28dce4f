#include "http/static/content_types.hpp"

#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>

#include <array>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

struct KnownContentType {
    std::string_view extension;
    std::string_view type;
};

constexpr auto knownContentTypes = std::to_array<KnownContentType>({
    {"avif", "image/avif"},
    {"bmp", "image/bmp"},
    {"css", "text/css; charset=utf-8"},
    {"csv", "text/csv; charset=utf-8"},
    {"flac", "audio/flac"},
    {"gif", "image/gif"},
    {"gz", "application/gzip"},
    {"htm", "text/html; charset=utf-8"},
    {"html", "text/html; charset=utf-8"},
    {"ico", "image/x-icon"},
    {"jpeg", "image/jpeg"},
    {"jpg", "image/jpeg"},
    {"js", "text/javascript; charset=utf-8"},
    {"json", "application/json"},
    {"m3u8", "application/vnd.apple.mpegurl"},
    {"m4a", "audio/mp4"},
    {"map", "application/json"},
    {"md", "text/markdown; charset=utf-8"},
    {"mjs", "text/javascript; charset=utf-8"},
    {"mov", "video/quicktime"},
    {"mp3", "audio/mpeg"},
    {"mp4", "video/mp4"},
    {"ogg", "audio/ogg"},
    {"otf", "font/otf"},
    {"pdf", "application/pdf"},
    {"png", "image/png"},
    {"svg", "image/svg+xml"},
    {"tar", "application/x-tar"},
    {"ttf", "font/ttf"},
    {"txt", "text/plain; charset=utf-8"},
    {"vtt", "text/vtt; charset=utf-8"},
    {"wasm", "application/wasm"},
    {"wav", "audio/wav"},
    {"webm", "video/webm"},
    {"webmanifest", "application/manifest+json"},
    {"webp", "image/webp"},
    {"woff", "font/woff"},
    {"woff2", "font/woff2"},
    {"xhtml", "application/xhtml+xml"},
    {"xml", "application/xml"},
    {"zip", "application/zip"},
});

void requireContentType(std::string_view type) {
    if (!type.empty() && isFieldValue(type)) return;
    throw std::invalid_argument{
        fmt::format(R"(staticFiles: "{}" is no content type; give one line, such as "text/plain")", printable(type))};
}

void requireExtension(std::string_view extension) {
    if (!extension.empty() && extension.find_first_of("./") == std::string_view::npos) return;
    throw std::invalid_argument{
        fmt::format(R"(staticFiles: "{}" is no extension; give what follows a name's last dot, such as "txt")",
                    printable(extension))};
}

} // namespace

ContentTypes::ContentTypes(const std::map<std::string, std::string>& added, std::string fallback)
    : fallback_{std::move(fallback)} {
    requireContentType(fallback_);
    for (const KnownContentType& known : knownContentTypes) byExtension_.emplace(known.extension, known.type);
    for (const auto& [extension, type] : added) {
        requireExtension(extension);
        requireContentType(type);
        byExtension_[lowered(extension)] = type;
    }
}

std::string_view ContentTypes::of(std::string_view path) const {
    const std::size_t dot = path.rfind('.');
    if (dot == std::string_view::npos) return fallback_;
    // If the dot is in a folder's name, a slash follows it, which no extension has.
    const auto found = byExtension_.find(lowered(path.substr(dot + 1)));
    if (found == byExtension_.end()) return fallback_;
    return found->second;
}

} // namespace pinwheel::detail
