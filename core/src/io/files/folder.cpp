#include <pinwheel/core/detail/io/folder.hpp>

#include "io/files/file_call.hpp"
#include "io/files/open_file.hpp"

namespace pinwheel::detail {
namespace {

Result<FolderEntry> toFolderEntry(FilePlatform& platform, Result<FoundInode> found) {
    if (!found) return failure(found.error());
    if (found->status.kind != InodeStatus::Kind::Regular) return FolderEntry{found->status, std::nullopt};
    File file = FileAccess::wrap(OpenFile::adopt(platform, std::move(found->descriptor), found->storage));
    return FolderEntry{found->status, std::move(file)};
}

} // namespace

Result<Folder> examineFolder(const std::string& path) {
    PINWHEEL_TRY(checkPath(path));
    return filePlatform().examineFolder(path);
}

Result<FolderEntry> openBeneath(const Folder& folder, const std::string& path, Deadline deadline) {
    constexpr const char* what = "openBeneath";
    PINWHEEL_TRY(beginFileCall(what));
    PINWHEEL_TRY(checkPath(path));
    maybeYieldBefore(what, Cost::SystemCall);
    countInReactor<&ReactorStats::numFileOperations>();

    FilePlatform& platform = filePlatform();
    const PathWalker walker = thisReactor->files.isFiltered() ? PathWalker::Library : PathWalker::Kernel;
    if (walker == PathWalker::Kernel) {
        std::optional<Result<FoundInode>> found = platform.openCachedBeneath(folder, path);
        if (found) return toFolderEntry(platform, std::move(*found));
    }
    const auto openNow = [&] { return toFolderEntry(platform, platform.openBeneath(folder, path, walker)); };
    return runOnFileHelper(openNow, deadline);
}

} // namespace pinwheel::detail
