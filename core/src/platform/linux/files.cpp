#include "platform/linux/linux_file_platform.hpp"

#include "platform/linux/file_calls.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <type_traits>

namespace pinwheel::detail {
namespace {

static_assert(std::is_trivially_destructible_v<LinuxFilePlatform>, "a static File uses the platform during an exit");
constinit LinuxFilePlatform linuxFilePlatform;

InodeStatus::Kind kindOf(mode_t mode) noexcept {
    if (S_ISREG(mode)) return InodeStatus::Kind::Regular;
    return S_ISDIR(mode) ? InodeStatus::Kind::Directory : InodeStatus::Kind::Other;
}

std::chrono::sys_time<std::chrono::nanoseconds> toTimePoint(const timespec& time) noexcept {
    const std::chrono::sys_seconds seconds{std::chrono::seconds{time.tv_sec}};
    // A file system can store times that 64 bits of nanoseconds cannot.
    constexpr std::chrono::sys_seconds latest{std::chrono::years{292}};
    constexpr std::chrono::sys_seconds earliest{-std::chrono::years{292}};
    return std::clamp(seconds, earliest, latest) + std::chrono::nanoseconds{time.tv_nsec};
}

InodeStatus toInodeStatus(const struct stat& status) noexcept {
    return {.kind = kindOf(status.st_mode),
            .size = static_cast<std::uint64_t>(status.st_size),
            .permissions = status.st_mode & ALLPERMS,
            .modified = toTimePoint(status.st_mtim),
            .changed = toTimePoint(status.st_ctim)};
}

/// Zero if the file system would take direct calls, and yet serve them from the cache.
std::size_t directAlignmentOf([[maybe_unused]] int fd) noexcept {
#ifdef STATX_DIOALIGN
    struct statx status{};
    const bool isKnown = statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0;
    if (isKnown && (status.stx_mask & STATX_DIOALIGN) != 0) {
        return std::max(status.stx_dio_mem_align, status.stx_dio_offset_align);
    }
#endif
    constexpr std::size_t enoughForAnyCommonDevice = 4096;
    return enoughForAnyCommonDevice;
}

} // namespace

thread_local constinit FilePlatform* thisFilePlatform = &linuxFilePlatform;

Storage storageOfFileSystem(int fd, dev_t device) noexcept {
    const bool isOnBlockDevice = major(device) != 0;
    if (isOnBlockDevice) return Storage::LocalDisk;

    struct statfs fileSystem{};
    if (fstatfs(fd, &fileSystem) != 0) return Storage::Special;
    switch (fileSystem.f_type) {
    case TMPFS_MAGIC:
    case RAMFS_MAGIC: return Storage::Memory;
    case BTRFS_SUPER_MAGIC: return Storage::LocalDisk; // it makes up its device numbers
    default: return fileSystem.f_blocks != 0 ? Storage::RemoteDisk : Storage::Special;
    }
}

Result<Descriptor> LinuxFilePlatform::open(const std::string& path, OpenFlags flags) noexcept {
    int bits = O_CLOEXEC | (flags.write ? O_RDWR : O_RDONLY);
    if (flags.create) bits |= O_CREAT;
    if (flags.exclusive) bits |= O_EXCL;
    if (flags.truncate) bits |= O_TRUNC;
    if (flags.directory) bits |= O_DIRECTORY;
    return Descriptor::from(retryIfInterrupted([&] { return ::open(path.c_str(), bits, flags.permissions); }));
}

Storage LinuxFilePlatform::storageOf(int fd) noexcept {
    struct stat status{};
    if (fstat(fd, &status) != 0) return Storage::Special;
    if (S_ISBLK(status.st_mode)) return Storage::LocalDisk;
    if (!S_ISREG(status.st_mode)) return Storage::Special;
    return storageOfFileSystem(fd, status.st_dev);
}

Result<std::size_t> LinuxFilePlatform::enableDirectIo(int fd) noexcept {
    const int flags = fcntl(fd, F_GETFL);
    if (flags < 0) return failure(systemError(errno));
    const Result<void> enabled = checked(fcntl(fd, F_SETFL, flags | O_DIRECT));
    if (!enabled) return failure(enabled.error() == std::errc::invalid_argument ? Error::NoDirectIo : enabled.error());
    const std::size_t alignment = directAlignmentOf(fd);
    if (alignment == 0) return failure(Error::NoDirectIo);
    return alignment;
}

Result<void> LinuxFilePlatform::close(Descriptor file) noexcept { return checked(::close(file.release())); }

Result<std::size_t> LinuxFilePlatform::transfer(const IoCommand& command) noexcept {
    const auto offset = static_cast<off_t>(command.offset);
    const ssize_t count = command.direction == IoDirection::Read
                              ? pread(command.fd, command.memory.data(), command.memory.size(), offset)
                              : pwrite(command.fd, command.memory.data(), command.memory.size(), offset);
    if (count < 0) return failure(systemError(errno));
    return static_cast<std::size_t>(count);
}

std::optional<std::size_t> LinuxFilePlatform::readCached(int fd, std::uint64_t offset,
                                                         std::span<char> buffer) noexcept {
    const iovec memory{buffer.data(), buffer.size()};
    const ssize_t count = preadv2(fd, &memory, 1, static_cast<off_t>(offset), RWF_NOWAIT);
    if (count < 0) return std::nullopt;
    if (count > 0) return static_cast<std::size_t>(count);

    // Linux 5.9 and 5.10 can give zero for a miss too.
    struct statx status{};
    const bool isKnown = statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_SIZE, &status) == 0;
    if (isKnown && S_ISREG(status.stx_mode) && offset >= status.stx_size) return 0;
    return std::nullopt;
}

bool LinuxFilePlatform::hasCachedPages(int fd, std::uint64_t offset, std::size_t length) noexcept {
    // `cachestat` came with Linux 6.5, so the system's headers may lack its types.
    struct Range {
        std::uint64_t offset, length;
    };
    struct PageCounts {
        std::uint64_t cached, dirty, inWriteback, evicted, recentlyEvicted;
    };
    const Range range{offset, length};
    PageCounts counts{};
    if (syscall(cachestatNumber, fd, &range, &counts, 0) != 0) return false;

    const auto pageSize = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    const std::uint64_t firstPage = offset / pageSize;
    const std::uint64_t lastPage = (offset + length - 1) / pageSize;
    return counts.cached == lastPage - firstPage + 1;
}

Result<void> LinuxFilePlatform::sync(int fd, SyncScope scope) noexcept {
    return checked(retryIfInterrupted([&] { return scope == SyncScope::Data ? fdatasync(fd) : fsync(fd); }));
}

Result<InodeStatus> LinuxFilePlatform::statusOfOpen(int fd) noexcept {
    struct stat status{};
    PINWHEEL_TRY(checked(fstat(fd, &status)));
    return toInodeStatus(status);
}

bool LinuxFilePlatform::isRemoved(int fd, Storage storage) noexcept {
    if (storage != Storage::RemoteDisk) {
        struct stat status{};
        return fstat(fd, &status) == 0 && status.st_nlink == 0;
    }
    // `fstat` would write the file's cached bytes out, and ask its server.
    struct statx status{};
    const bool isKnown = statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_NLINK, &status) == 0;
    return isKnown && (status.stx_mask & STATX_NLINK) != 0 && status.stx_nlink == 0;
}

Result<void> LinuxFilePlatform::truncate(int fd, std::uint64_t size) noexcept {
    return checked(retryIfInterrupted([&] { return ftruncate(fd, static_cast<off_t>(size)); }));
}

Result<void> LinuxFilePlatform::allocate(int fd, std::uint64_t size) noexcept {
    if (size == 0) return {}; // which the kernel would refuse
    return checked(retryIfInterrupted([&] { return fallocate(fd, 0, 0, static_cast<off_t>(size)); }));
}

Result<void> LinuxFilePlatform::setPermissions(int fd, unsigned permissions) noexcept {
    return checked(fchmod(fd, permissions));
}

Result<void> LinuxFilePlatform::tryLock(int fd) noexcept {
    const Result<void> locked = checked(retryIfInterrupted([&] { return flock(fd, LOCK_EX | LOCK_NB); }));
    if (!locked && locked.error() == std::errc::operation_would_block) return failure(Error::FileLocked);
    return locked;
}

void LinuxFilePlatform::unlock(int fd) noexcept { flock(fd, LOCK_UN); }

Result<InodeStatus> LinuxFilePlatform::statusOf(const std::string& path) noexcept {
    struct stat status{};
    PINWHEEL_TRY(checked(stat(path.c_str(), &status)));
    return toInodeStatus(status);
}

Result<void> LinuxFilePlatform::rename(const std::string& from, const std::string& to) noexcept {
    return checked(std::rename(from.c_str(), to.c_str()));
}

Result<void> LinuxFilePlatform::remove(const std::string& path) noexcept { return checked(std::remove(path.c_str())); }

Result<void> LinuxFilePlatform::makeDirectory(const std::string& path) noexcept {
    return checked(mkdir(path.c_str(), ACCESSPERMS));
}

Result<std::vector<std::string>> LinuxFilePlatform::listDirectory(const std::string& path) {
    std::vector<std::string> names;
    std::error_code error;
    std::filesystem::directory_iterator entry{path, error};
    while (!error && entry != std::filesystem::directory_iterator{}) {
        names.push_back(entry->path().filename());
        entry.increment(error);
    }
    if (error) return failure(systemError(error.value()));
    return names;
}

bool LinuxFilePlatform::hasSystemCallFilter() noexcept {
    const int mode = prctl(PR_GET_SECCOMP);
    const bool kernelHasNoFilters = mode < 0 && errno == EINVAL;
    return mode != 0 && !kernelHasNoFilters;
}

#ifndef PINWHEEL_URING
Result<std::unique_ptr<IoRing>> LinuxFilePlatform::makeRing(const RingOptions& /*options*/) {
    return failure(Error::BuiltWithoutUring);
}
#endif

} // namespace pinwheel::detail
