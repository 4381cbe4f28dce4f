#pragma once

#include <pinwheel/core/detail/platform/file_platform.hpp>

namespace pinwheel::detail {

/// The real file system. A test derives from it, to count a call or to make one fail.
class LinuxFilePlatform : public FilePlatform {
public:
    Result<Descriptor> open(const std::string& path, OpenFlags flags) noexcept override;
    Storage storageOf(int fd) noexcept override;
    Result<std::size_t> enableDirectIo(int fd) noexcept override;
    Result<void> close(Descriptor file) noexcept override;

    Result<std::size_t> transfer(const IoCommand& command) noexcept override;
    std::optional<std::size_t> readCached(int fd, std::uint64_t offset, std::span<char> buffer) noexcept override;
    bool hasCachedPages(int fd, std::uint64_t offset, std::size_t length) noexcept override;

    Result<void> sync(int fd, SyncScope scope) noexcept override;
    Result<InodeStatus> statusOfOpen(int fd) noexcept override;
    bool isRemoved(int fd, Storage storage) noexcept override;
    Result<void> truncate(int fd, std::uint64_t size) noexcept override;
    Result<void> allocate(int fd, std::uint64_t size) noexcept override;
    Result<void> setPermissions(int fd, unsigned permissions) noexcept override;
    Result<void> tryLock(int fd) noexcept override;
    void unlock(int fd) noexcept override;

    Result<InodeStatus> statusOf(const std::string& path) noexcept override;
    Result<void> rename(const std::string& from, const std::string& to) noexcept override;
    Result<void> remove(const std::string& path) noexcept override;
    Result<void> makeDirectory(const std::string& path) noexcept override;
    Result<std::vector<std::string>> listDirectory(const std::string& path) override;

    Result<Folder> examineFolder(const std::string& path) override;
    Result<FoundInode> openBeneath(const Folder& folder, const std::string& path, PathWalker walker) override;
    std::optional<Result<FoundInode>> openCachedBeneath(const Folder& folder, const std::string& path) override;

    bool hasSystemCallFilter() noexcept override;
    Result<std::unique_ptr<IoRing>> makeRing(const RingOptions& options) override;
};

} // namespace pinwheel::detail
