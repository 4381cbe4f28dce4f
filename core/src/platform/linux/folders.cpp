// The calls of LinuxFilePlatform that open a path beneath a folder.

#include "platform/linux/linux_file_platform.hpp"

#include "platform/linux/file_calls.hpp"
#include "platform/linux/path_walk.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <filesystem>

namespace pinwheel::detail {
namespace {

/// Such an open only looks the name up, and asks nothing more of the file system.
constexpr int folderFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
/// What a name stands for is known only once it is open, so the open must not wait for a pipe or adopt a terminal.
constexpr int entryFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

Result<Descriptor> openFolder(const std::string& path) noexcept {
    return Descriptor::from(retryIfInterrupted([&] { return open(path.c_str(), folderFlags); }));
}

Result<Descriptor> openAt2(int directory, const std::string& path, int flags, std::uint64_t resolve) noexcept {
    const open_how how{.flags = static_cast<std::uint64_t>(flags), .mode = 0, .resolve = resolve};
    const auto call = [&] { return static_cast<int>(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how)); };
    return Descriptor::from(retryIfInterrupted(call));
}

/// The kernel gives EAGAIN if a rename anywhere in the system has made it unsure of a "..".
bool kernelHasDeclined(std::error_code error) noexcept {
    return error == std::errc::function_not_supported || error == std::errc::operation_not_permitted ||
           error == std::errc::resource_unavailable_try_again;
}

Result<Descriptor> openConfined(int folder, const std::string& path, PathWalker walker) {
    if (walker == PathWalker::Kernel) {
        Result<Descriptor> opened = openAt2(folder, path, entryFlags, RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS);
        if (opened || !kernelHasDeclined(opened.error())) return opened;
    }
    return walkBeneath(folder, path, entryFlags);
}

/// Never blocks, even on a remote file system.
bool isOnDevice(int fd, std::uint64_t device) noexcept {
    struct statx status{};
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) != 0) return false;
    return makedev(status.stx_dev_major, status.stx_dev_minor) == device;
}

bool isPlainPath(const std::filesystem::path& path, dev_t device) {
    struct stat root{};
    if (stat("/", &root) != 0 || root.st_dev != device) return false;
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    return !error && real / "" == path.lexically_normal() / "";
}

/// A cached open can fail for many reasons that a slower way would overcome. Only a missing name is final.
std::optional<Result<Descriptor>> unlessInconclusive(Result<Descriptor> opened) noexcept {
    if (!opened && opened.error() != std::errc::no_such_file_or_directory) return std::nullopt;
    return opened;
}

/// A relative path with no ".." and no link can only go down, so the folder need not be opened to confine it. That
/// saves three system calls for each file.
std::optional<Result<Descriptor>> openCachedInOneCall(const Folder& folder, const std::string& path) {
    if (!folder.hasPlainPath || path.empty() || path.starts_with('/') || path.contains("..")) return std::nullopt;
    constexpr std::uint64_t resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV | RESOLVE_CACHED;
    return unlessInconclusive(openAt2(AT_FDCWD, folder.path + '/' + path, entryFlags, resolve));
}

std::optional<Result<Descriptor>> openCachedFromFolder(const Folder& folder, const std::string& path) noexcept {
    const Result<Descriptor> top = openAt2(AT_FDCWD, folder.path, folderFlags, RESOLVE_CACHED);
    if (!top || !isOnDevice(top->get(), folder.device)) return std::nullopt;
    constexpr std::uint64_t resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_XDEV | RESOLVE_CACHED;
    return unlessInconclusive(openAt2(top->get(), path, entryFlags, resolve));
}

Result<FoundInode> examineEntry(FilePlatform& platform, Descriptor entry, Storage storage) noexcept {
    const InodeStatus status = PINWHEEL_TRY(platform.statusOfOpen(entry.get()));
    // With O_NONBLOCK, an io_uring may refuse a read that has to wait for the disk.
    if (status.kind == InodeStatus::Kind::Regular) PINWHEEL_TRY(checked(fcntl(entry.get(), F_SETFL, 0)));
    return FoundInode{std::move(entry), status, storage};
}

} // namespace

Result<Folder> LinuxFilePlatform::examineFolder(const std::string& path) {
    const Descriptor folder = PINWHEEL_TRY(openFolder(path));
    struct stat status{};
    PINWHEEL_TRY(checked(fstat(folder.get(), &status)));
    return Folder{.path = path,
                  .device = status.st_dev,
                  .storage = storageOfFileSystem(folder.get(), status.st_dev),
                  .hasPlainPath = isPlainPath(path, status.st_dev)};
}

Result<FoundInode> LinuxFilePlatform::openBeneath(const Folder& folder, const std::string& path, PathWalker walker) {
    const Descriptor top = PINWHEEL_TRY(openFolder(folder.path));
    Descriptor entry = PINWHEEL_TRY(openConfined(top.get(), path, walker));
    const Storage storage = storageOf(entry.get());
    return examineEntry(*this, std::move(entry), storage);
}

/// RESOLVE_CACHED covers only the look-up: NFS or FUSE would still ask its server for the open itself. So the whole
/// path must lie on the one file system that is known to be local.
std::optional<Result<FoundInode>> LinuxFilePlatform::openCachedBeneath(const Folder& folder, const std::string& path) {
    if (folder.storage != Storage::LocalDisk && folder.storage != Storage::Memory) return std::nullopt;
    std::optional<Result<Descriptor>> entry = openCachedInOneCall(folder, path);
    if (!entry) entry = openCachedFromFolder(folder, path);
    if (!entry) return std::nullopt;
    if (!*entry) return Result<FoundInode>{failure(entry->error())};
    return examineEntry(*this, std::move(**entry), folder.storage);
}

} // namespace pinwheel::detail
