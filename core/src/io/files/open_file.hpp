#pragma once

#include "io/files/offsets.hpp"
#include "io/files/sync_gate.hpp"

#include <pinwheel/core/file.hpp>

#include <atomic>
#include <memory>
#include <mutex>

namespace pinwheel::detail {

/// The inside of a File. Any thread.
///
/// The kernel gives a closed descriptor's number to the next file that is opened, so a call that outlasted the close
/// would work on that file. So each call holds a FileUse, and the descriptor is closed only when there is none.
class OpenFile : NonCopyable {
public:
    /// Blocks.
    [[nodiscard]] static Result<std::shared_ptr<OpenFile>> open(FilePlatform& platform, const std::string& path,
                                                                const File::Options& options);

    /// For a regular file that is open already.
    [[nodiscard]] static std::shared_ptr<OpenFile> adopt(FilePlatform& platform, Descriptor descriptor,
                                                         Storage storage);

    explicit OpenFile(FilePlatform& platform) noexcept : platform_{platform} {}
    ~OpenFile();

    [[nodiscard]] FilePlatform& platform() const noexcept { return platform_; }
    /// Valid while the caller holds a FileUse.
    [[nodiscard]] int fd() const noexcept { return fd_; }
    [[nodiscard]] Storage storage() const noexcept { return storage_; }
    /// False for a device or a pipe, whose length cannot be set.
    [[nodiscard]] bool isRegular() const noexcept { return isRegular_; }
    [[nodiscard]] std::size_t alignment() const noexcept { return alignment_; }
    [[nodiscard]] bool isDirect() const noexcept { return isAlignmentOfDirectFile(alignment_); }
    [[nodiscard]] bool isClosing() const noexcept { return (uses_.load(std::memory_order_relaxed) & closingBit) != 0; }

    /// Waits; fibers only.
    [[nodiscard]] Result<void> sync(SyncScope scope, Deadline deadline);
    /// Blocks.
    [[nodiscard]] Result<void> tryLock() noexcept;
    /// Waits; fibers only.
    [[nodiscard]] Result<void> close(Deadline deadline);

private:
    friend class CachedRange;
    friend class FileUse;

    static constexpr std::uint64_t closingBit = std::uint64_t{1} << 63U;

    /// False if the file is closing. Either way, `endUse` must follow.
    [[nodiscard]] bool beginUse() noexcept;
    void endUse() noexcept;

    [[nodiscard]] Result<void> makeDirect(bool truncates) noexcept;
    [[nodiscard]] Result<void> closeNow() noexcept;
    void unlockIfLocked() noexcept;

    // Only `open` and `adopt` write these.
    FilePlatform& platform_;
    int fd_ = -1;
    Storage storage_ = Storage::Special;
    bool isRegular_ = false;
    std::size_t alignment_ = 1;

    /// The count of FileUses, and `closingBit`. The end of a use releases its work to whoever closes.
    std::atomic<std::uint64_t> uses_ = 0;
    std::atomic<int> lockingProcess_ = 0;
    SyncGate syncs_;

    std::mutex mutex_;
    SharedWaitList closers_;
    Descriptor descriptor_; ///< Under the mutex.
};

/// The way between a File and its inside, for the calls that are not its members.
struct FileAccess {
    [[nodiscard]] static File wrap(std::shared_ptr<OpenFile> opened) noexcept { return File{std::move(opened)}; }
    [[nodiscard]] static const std::shared_ptr<OpenFile>& unwrap(const File& file) noexcept { return file.opened_; }
};

/// Keeps an OpenFile open for the length of one call, even if its File is destroyed.
class FileUse : NonCopyable {
public:
    /// Null stands for a File that has been moved from.
    explicit FileUse(std::shared_ptr<OpenFile> file) noexcept
        : file_{std::move(file)}, isOpen_{file_ && file_->beginUse()} {}
    ~FileUse() {
        if (file_) file_->endUse();
    }

    /// The first step of a call named `what`: `beginFileCall`, and then the file, if it is open.
    [[nodiscard]] Result<OpenFile*> begin(const char* what) const;

private:
    const std::shared_ptr<OpenFile> file_;
    const bool isOpen_;
};

} // namespace pinwheel::detail
