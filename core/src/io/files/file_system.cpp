#include <pinwheel/core/file_system.hpp>

#include "io/files/file_call.hpp"
#include "io/files/read_write.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pinwheel {
namespace {

using detail::FilePlatform;

/// A whole call named `what`, of which `function` is the part that blocks.
template <std::invocable<FilePlatform&> F>
detail::ValueOf<F, FilePlatform&> callOnPath(const char* what, const std::string& path, Deadline deadline, F function) {
    PINWHEEL_TRY(detail::beginFileCall(what));
    PINWHEEL_TRY(detail::checkPath(path));
    FilePlatform& platform = detail::filePlatform();
    return detail::runFileOperation([&] { return function(platform); }, deadline);
}

Result<detail::Descriptor> openDirectory(FilePlatform& platform, const std::string& path) noexcept {
    return platform.open(path, {.directory = true});
}

/// With its last slash.
std::string directoryOf(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

struct TemporaryFile {
    std::string path;
    detail::Descriptor descriptor;
};

Result<TemporaryFile> makeTemporaryFile(FilePlatform& platform, const std::string& directory, unsigned permissions) {
    const detail::OpenFlags flags{.write = true, .create = true, .exclusive = true, .permissions = permissions};
    for (unsigned number = 0;; ++number) {
        std::string path = fmt::format("{}.pinwheel-{}-{}", directory, detail::platform().processId(), number);
        Result<detail::Descriptor> made = platform.open(path, flags);
        if (made) return TemporaryFile{std::move(path), std::move(*made)};
        if (made.error() != std::errc::file_exists) return failure(made.error());
    }
}

/// None if there is no such file. The new file may have another owner, so it must not be set-user-ID or the like.
Result<std::optional<unsigned>> permissionsOf(FilePlatform& platform, const std::string& path) noexcept {
    const Result<detail::InodeStatus> status = platform.statusOf(path);
    if (status) return status->permissions & 0777U;
    if (status.error() == std::errc::no_such_file_or_directory) return std::nullopt;
    return failure(status.error());
}

Result<void> replaceNow(FilePlatform& platform, const std::string& path, std::string_view bytes) {
    const std::string directoryPath = directoryOf(path);
    const detail::Descriptor directory = PINWHEEL_TRY(openDirectory(platform, directoryPath));
    const std::optional<unsigned> permissions = PINWHEEL_TRY(permissionsOf(platform, path));
    TemporaryFile temporary =
        PINWHEEL_TRY(makeTemporaryFile(platform, directoryPath, permissions.value_or(File::Options{}.permissions)));

    const auto fillAndRename = [&]() -> Result<void> {
        const int fd = temporary.descriptor.get();
        PINWHEEL_TRY(detail::writeAllBlocking(platform, fd, 0, bytes));
        if (permissions) PINWHEEL_TRY(platform.setPermissions(fd, *permissions)); // the umask has taken some away
        PINWHEEL_TRY(platform.sync(fd, detail::SyncScope::Everything));
        PINWHEEL_TRY(platform.close(std::move(temporary.descriptor)));
        return platform.rename(temporary.path, path);
    };
    const Result<void> renamed = fillAndRename();
    if (!renamed) {
        (void)platform.remove(temporary.path); // the first error is the one to report
        return renamed;
    }
    return platform.sync(directory.get(), detail::SyncScope::Everything);
}

} // namespace

Result<FileStatus> statFile(const std::string& path, Deadline deadline) {
    const auto statusNow = [&](FilePlatform& platform) { return platform.statusOf(path); };
    const detail::InodeStatus status = PINWHEEL_TRY(callOnPath("statFile", path, deadline, statusNow));
    return FileStatus{.size = status.size,
                      .isRegular = status.kind == detail::InodeStatus::Kind::Regular,
                      .isDirectory = status.kind == detail::InodeStatus::Kind::Directory,
                      .permissions = status.permissions,
                      .modified = status.modified};
}

Result<void> renameFile(const std::string& from, const std::string& to, Deadline deadline) {
    return callOnPath("renameFile", from, deadline, [&](FilePlatform& platform) -> Result<void> {
        PINWHEEL_TRY(detail::checkPath(to));
        return platform.rename(from, to);
    });
}

Result<void> removeFile(const std::string& path, Deadline deadline) {
    return callOnPath("removeFile", path, deadline, [&](FilePlatform& platform) { return platform.remove(path); });
}

Result<void> makeDirectory(const std::string& path, Deadline deadline) {
    return callOnPath("makeDirectory", path, deadline,
                      [&](FilePlatform& platform) { return platform.makeDirectory(path); });
}

Result<std::vector<std::string>> listDirectory(const std::string& path, Deadline deadline) {
    return callOnPath("listDirectory", path, deadline, [&](FilePlatform& platform) {
        Result<std::vector<std::string>> names = platform.listDirectory(path);
        if (names) std::ranges::sort(*names);
        return names;
    });
}

Result<void> syncDirectory(const std::string& path, Deadline deadline) {
    return callOnPath("syncDirectory", path, deadline, [&](FilePlatform& platform) -> Result<void> {
        const detail::Descriptor directory = PINWHEEL_TRY(openDirectory(platform, path));
        return platform.sync(directory.get(), detail::SyncScope::Everything);
    });
}

Result<void> replaceFile(const std::string& path, std::string_view bytes, Deadline deadline) {
    const auto replace = [&](FilePlatform& platform) { return replaceNow(platform, path, bytes); };
    PINWHEEL_TRY(callOnPath("replaceFile", path, deadline, replace));
    detail::countInReactor<&ReactorStats::fileBytesWritten>(bytes.size());
    return {};
}

} // namespace pinwheel
