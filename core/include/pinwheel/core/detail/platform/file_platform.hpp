#pragma once

// The platform seam for files and directories. Each call stands for about one system call.

#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/result.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

struct OpenFlags {
    bool write = false;
    bool create = false;
    bool exclusive = false; ///< With `create`: the file must not exist.
    bool truncate = false;
    bool directory = false; ///< The path must be a directory.
    unsigned permissions = 0666;
};

/// What `stat` tells.
struct InodeStatus {
    enum class Kind : std::uint8_t { Regular, Directory, Other };

    Kind kind;
    std::uint64_t size;
    unsigned permissions;
    std::chrono::sys_time<std::chrono::nanoseconds> modified;
    /// Of the last change to the bytes or the metadata. Unlike `modified`, no program can set it.
    std::chrono::sys_time<std::chrono::nanoseconds> changed;
};

/// Where an open file's bytes are, which decides the quickest way to them that does not block.
enum class Storage : std::uint8_t {
    Memory,     ///< As on tmpfs. No call waits for a device.
    LocalDisk,  ///< Reads and writes may wait, but the file's length is in memory.
    RemoteDisk, ///< Any other file system that stores bytes. Even the length may have to be asked for.
    Special,    ///< A pipe, a character device or a file of `/proc`. One read must not be divided among several.
};

/// A directory that paths must not leave. It is looked up by name for each open, so one that is replaced is followed.
struct Folder {
    std::string path;
    /// The file system that it was on when it was examined, and how that stores files.
    std::uint64_t device;
    Storage storage;
    /// Whether `path` then led from the root to the folder through no link, and on one file system.
    bool hasPlainPath = false;
};

/// Who sees to it that a path stays beneath its folder. Both give the same results.
enum class PathWalker : std::uint8_t {
    Kernel,  ///< With `openat2`, unless that is missing or refused.
    Library, ///< One name at a time, with only the system calls that any filter allows.
};

/// What a path beneath a folder led to, open for reading. It may be of any kind.
struct FoundInode {
    Descriptor descriptor;
    InodeStatus status;
    Storage storage; ///< If it is a regular file.
};

/// What a sync must make durable, from the least to the most.
enum class SyncScope : std::uint8_t {
    Data,       ///< The bytes, and the metadata that is needed to read them, as with `fdatasync`.
    Everything, ///< As with `fsync`.
};

enum class IoDirection : std::uint8_t { Read, Write };

/// One `pread` or `pwrite`.
struct IoCommand {
    IoDirection direction;
    int fd;
    std::uint64_t offset;
    std::span<char> memory; ///< A write does not change it.

    /// Leaves the command that does the rest, after `count` bytes.
    void advance(std::size_t count) noexcept {
        offset += count;
        memory = memory.subspan(count);
    }
};

/// Carries out commands in the background, as an io_uring does. No call blocks. Its maker's thread only.
class IoRing {
public:
    struct Completion {
        void* token;               ///< As given to `prepare`.
        Result<std::size_t> count; ///< As `FilePlatform::transfer` would give it.
    };

    virtual ~IoRing() = default;

    /// For an edge-triggered Poller. It has an event whenever `hasCompletions` becomes true.
    [[nodiscard]] virtual int fd() const noexcept = 0;

    /// Adds a command for the next `submit`. The ring must have fewer than its depth, until their completions are
    /// taken.
    virtual void prepare(const IoCommand& command, void* token) noexcept = 0;
    /// Starts the prepared commands. False if some must be tried again.
    [[nodiscard]] virtual bool submit() noexcept = 0;

    /// Makes no system call. It may be true though there is none.
    [[nodiscard]] virtual bool hasCompletions() const noexcept = 0;
    /// Takes some completions, or all. They are valid until the next call.
    [[nodiscard]] virtual std::span<const Completion> takeCompletions() noexcept = 0;
};

struct RingOptions {
    unsigned depth;
    /// The kernel has threads of its own for commands that it cannot start without blocking.
    unsigned maxWorkers;
    std::span<const unsigned> workerCpus;
};

/// All that core asks of the file system. Any thread may make any call. Unless it says otherwise, a call can block.
class FilePlatform {
public:
    // Open files.

    [[nodiscard]] virtual Result<Descriptor> open(const std::string& path, OpenFlags flags) noexcept = 0;
    [[nodiscard]] virtual Storage storageOf(int fd) noexcept = 0;
    /// Makes reads and writes bypass the page cache, and gives the alignment that they then need, or
    /// `Error::NoDirectIo`.
    [[nodiscard]] virtual Result<std::size_t> enableDirectIo(int fd) noexcept = 0;
    /// The descriptor is gone, even if there is an error.
    [[nodiscard]] virtual Result<void> close(Descriptor file) noexcept = 0;

    /// It can be short, or give `std::errc::interrupted`.
    [[nodiscard]] virtual Result<std::size_t> transfer(const IoCommand& command) noexcept = 0;
    /// Reads what the page cache has, and never blocks. Zero is the end of the file, and none means that the caller
    /// must ask in a way that may wait.
    [[nodiscard]] virtual std::optional<std::size_t> readCached(int fd, std::uint64_t offset,
                                                                std::span<char> buffer) noexcept = 0;
    /// Whether the page cache is known to have a page for each byte of the range, which is not empty. A page counts
    /// from when its read begins. Never blocks.
    [[nodiscard]] virtual bool hasCachedPages(int fd, std::uint64_t offset, std::size_t length) noexcept = 0;

    [[nodiscard]] virtual Result<void> sync(int fd, SyncScope scope) noexcept = 0;
    [[nodiscard]] virtual Result<InodeStatus> statusOfOpen(int fd) noexcept = 0;
    /// Whether the file is known to have no name left. Never blocks.
    [[nodiscard]] virtual bool isRemoved(int fd, Storage storage) noexcept = 0;
    [[nodiscard]] virtual Result<void> truncate(int fd, std::uint64_t size) noexcept = 0;
    [[nodiscard]] virtual Result<void> allocate(int fd, std::uint64_t size) noexcept = 0;
    [[nodiscard]] virtual Result<void> setPermissions(int fd, unsigned permissions) noexcept = 0;
    /// Gives `Error::FileLocked` if another open file has the lock.
    [[nodiscard]] virtual Result<void> tryLock(int fd) noexcept = 0;
    virtual void unlock(int fd) noexcept = 0;

    // Names.

    [[nodiscard]] virtual Result<InodeStatus> statusOf(const std::string& path) noexcept = 0;
    [[nodiscard]] virtual Result<void> rename(const std::string& from, const std::string& to) noexcept = 0;
    /// A file, or an empty directory.
    [[nodiscard]] virtual Result<void> remove(const std::string& path) noexcept = 0;
    [[nodiscard]] virtual Result<void> makeDirectory(const std::string& path) noexcept = 0;
    /// In any order, and without "." and "..".
    [[nodiscard]] virtual Result<std::vector<std::string>> listDirectory(const std::string& path) = 0;

    // Names beneath a folder. A path or a link that is absolute, or that climbs out of the folder even for a moment,
    // gives `std::errc::cross_device_link`. No call waits for the other end of a pipe, or for a device to be ready.

    [[nodiscard]] virtual Result<Folder> examineFolder(const std::string& path) = 0;
    [[nodiscard]] virtual Result<FoundInode> openBeneath(const Folder& folder, const std::string& path,
                                                         PathWalker walker) = 0;
    /// As with `PathWalker::Kernel`, but never blocks. None means that the caller must ask in a way that may.
    [[nodiscard]] virtual std::optional<Result<FoundInode>> openCachedBeneath(const Folder& folder,
                                                                              const std::string& path) = 0;

    // Rings. Neither call blocks.

    /// Whether a filter judges the calling thread's system calls. It may kill a thread that asks for a ring.
    [[nodiscard]] virtual bool hasSystemCallFilter() noexcept = 0;
    /// The error's message says why there can be none.
    [[nodiscard]] virtual Result<std::unique_ptr<IoRing>> makeRing(const RingOptions& options) = 0;

protected:
    ~FilePlatform() = default;
};

/// Never null. Each thread starts out with Linux. Work for a helper thread takes its caller's platform along.
extern thread_local constinit FilePlatform* thisFilePlatform [[gnu::tls_model("initial-exec")]];

[[nodiscard]] inline FilePlatform& filePlatform() noexcept { return *thisFilePlatform; }

} // namespace pinwheel::detail
