#pragma once

/// @file
/// Serving a folder over HTTP.

#include <pinwheel/net/http_router.hpp>

#include <map>
#include <string>

namespace pinwheel {

/// How `staticFiles` serves its folder. A plain value.
struct StaticFilesOptions {
    /// The file that answers for the folder that it is in. If this is empty, a folder gets 404.
    std::string index = "index.html";
    /// The value of each file's `Cache-Control`, such as "max-age=3600". If this is empty, there is no such header.
    std::string cacheControl = {};
    /// Content types by extension, which has no dot and may be in any letter case. They win over the built-in ones.
    std::map<std::string, std::string> contentTypes = {};
    /// The content type of a file whose extension is not known.
    std::string defaultContentType = "application/octet-stream";
    /// Whether to serve names that begin with a dot, such as `.git` and `.env`. `.well-known` is served either way.
    bool serveDotFiles = false;
};

/// A router that answers GET and HEAD with the files beneath `folder`, with ranges and conditional requests. No path
/// and no symbolic link leads out of the folder, and no folder is listed.
///
///     routes.mount("/files", staticFiles("www", {.cacheControl = "max-age=60"}));
///
/// The folder is looked up by name for each request, so it can be replaced while the server runs.
///
/// Throws `std::system_error` if `folder` is no folder, and `std::invalid_argument` for a malformed option. It blocks
/// its thread for one look at the folder, and never switches. Any thread, before or after a Runtime starts.
[[nodiscard]] HttpRouter staticFiles(const std::string& folder, const StaticFilesOptions& options = {});

} // namespace pinwheel
