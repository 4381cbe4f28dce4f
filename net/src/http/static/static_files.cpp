#include <pinwheel/net/static_files.hpp>

#include "http/is_any_of.hpp"
#include "http/static/content_types.hpp"
#include "http/static/file_reply.hpp"
#include "http/static/paths.hpp"
#include "http/syntax.hpp"
#include "platform/socket_platform.hpp"

#include <pinwheel/net/checked_handler.hpp>

#include <fmt/format.h>

#include <memory>
#include <stdexcept>
#include <system_error>

namespace pinwheel {
namespace detail {
namespace {

/// The path is made absolute, so that a later change of the working directory does not move the folder.
Result<Folder> findFolderToServe(const std::string& path) {
    if (path.empty()) return failure(std::errc::no_such_file_or_directory);
    const std::string absolute = PINWHEEL_TRY(socketPlatform().absolutePath(path));
    return examineFolder(absolute);
}

Folder requireFolderToServe(const std::string& path) {
    Result<Folder> folder = findFolderToServe(path);
    if (!folder)
        throw std::system_error{folder.error(), fmt::format(R"(cannot serve the folder "{}")", printable(path))};
    return std::move(*folder);
}

void requireValidStaticOptions(const StaticFilesOptions& options) {
    if (!options.index.empty() && !isEntryName(options.index)) {
        throw std::invalid_argument{
            fmt::format(R"(staticFiles: the index "{}" is no file's name; give one such as "index.html")",
                        printable(options.index))};
    }
    if (!isFieldValue(options.cacheControl)) {
        throw std::invalid_argument{
            fmt::format(R"(staticFiles: cacheControl "{}" has a control character; give one line)",
                        printable(options.cacheControl))};
    }
}

Result<void> replyNotFound(HttpResponse& response) { return response.setStatus(404).send("no such file\n"); }

Result<void> redirectToFolder(const HttpRequest& request, HttpResponse& response) {
    response.setHeader("Location", locationWithSlash(request.target()));
    return response.setStatus(301).send("this is a folder, so its path ends in a slash\n");
}

/// An error that neither the request nor the load explains is passed on, to be reported and answered with 500.
Result<void> replyToFailedOpen(HttpResponse& response, std::error_code error) {
    using enum std::errc;
    const bool isMissing = isAnyOf(error, {no_such_file_or_directory, not_a_directory, filename_too_long});
    const bool isBadLink = isAnyOf(error, {cross_device_link, too_many_symbolic_link_levels});
    const bool isSocketOrDevice = isAnyOf(error, {no_such_device_or_address, no_such_device});
    if (isMissing || isBadLink || isSocketOrDevice) return replyNotFound(response);

    if (isAnyOf(error, {permission_denied, operation_not_permitted})) {
        return response.setStatus(403).send("the server may not read this file\n");
    }
    if (isAnyOf(error, {too_many_files_open, too_many_files_open_in_system, not_enough_memory,
                        resource_unavailable_try_again})) {
        return response.setStatus(503).send("the server cannot open this file at the moment\n");
    }
    return failure(error);
}

/// Nothing in it changes, so all shards share one.
class StaticSite {
public:
    StaticSite(const std::string& folder, const StaticFilesOptions& options)
        : folder_{requireFolderToServe(folder)}, types_{options.contentTypes, options.defaultContentType},
          index_{options.index}, cacheControl_{options.cacheControl},
          dotFiles_{options.serveDotFiles ? DotFiles::Served : DotFiles::Hidden} {}

    /// Waits.
    Result<void> serve(const HttpRequest& request, HttpResponse& response) const {
        std::optional<std::string> path = decodeFilePath(request.rawParam("path"), dotFiles_);
        if (!path) return replyNotFound(response);

        const bool asksForIndex = request.path().ends_with('/');
        const bool isBarePrefixOfMount = path->empty() && !asksForIndex;
        if (isBarePrefixOfMount) return redirectToFolder(request, response);
        if (asksForIndex && index_.empty()) return replyNotFound(response);
        if (asksForIndex) *path += index_;

        const Result<FolderEntry> entry = openBeneath(folder_, *path);
        if (!entry) return replyToFailedOpen(response, entry.error());
        if (entry->status.kind == InodeStatus::Kind::Directory && !asksForIndex)
            return redirectToFolder(request, response);
        if (!entry->file) return replyNotFound(response);
        return replyWithFile(request, response, {*entry->file, entry->status, types_.of(*path), cacheControl_});
    }

private:
    Folder folder_;
    ContentTypes types_;
    std::string index_;
    std::string cacheControl_;
    DotFiles dotFiles_;
};

} // namespace
} // namespace detail

HttpRouter staticFiles(const std::string& folder, const StaticFilesOptions& options) {
    detail::requireValidStaticOptions(options);
    const auto site = std::make_shared<const detail::StaticSite>(folder, options);
    const auto serve = [site](const HttpRequest& request, HttpResponse& response) {
        return site->serve(request, response);
    };
    HttpRouter routes;
    routes.get("/{path...}", checkedHandler(serve));
    return routes;
}

} // namespace pinwheel
