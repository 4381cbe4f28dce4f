#pragma once

#include "platform/sim/world.hpp"

#include <pinwheel/core/detail/platform/file_platform.hpp>

namespace pinwheel::detail::sim {

/// An open file or directory. Each call takes effect at once, and does what its namesake in FilePlatform does.
class FileDescription final : public Description {
public:
    FileDescription(World& world, Host& host, std::string path, std::shared_ptr<Inode> inode, bool isWritable) noexcept;

    /// Gives EIO once its process has been killed.
    [[nodiscard]] static Result<std::shared_ptr<FileDescription>> find(World& world, int fd);

    [[nodiscard]] Inode& inode() const noexcept { return *inode_; }
    [[nodiscard]] bool canBePolled() const noexcept override { return false; }

    [[nodiscard]] Result<std::size_t> enableDirectIo() noexcept;
    [[nodiscard]] Result<std::size_t> transfer(const IoCommand& command);
    [[nodiscard]] std::optional<std::size_t> readCached(std::uint64_t offset, std::span<char> buffer);
    [[nodiscard]] bool hasCachedPages(std::uint64_t offset, std::size_t length) noexcept;
    [[nodiscard]] Result<void> sync();
    [[nodiscard]] Result<void> truncate(std::uint64_t size);
    [[nodiscard]] Result<void> allocate(std::uint64_t size);
    [[nodiscard]] Result<void> tryLock() noexcept;
    void unlock() noexcept;

private:
    void onClose() override;

    [[nodiscard]] bool diskFails() noexcept { return choices_.happens(conditions_.chanceOfError); }
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> buffer) noexcept;
    [[nodiscard]] Result<std::size_t> write(std::uint64_t offset, std::span<const char> bytes);
    [[nodiscard]] Result<void> syncNow();

    Choices& choices_;
    const EventLog& log_;
    const DiskConditions& conditions_;
    Host& host_;
    const std::string path_; ///< As it was opened, for the log.
    const std::shared_ptr<Inode> inode_;
    const bool isWritable_;
    std::size_t alignment_ = 1;
    std::uint64_t failedSyncsSeen_; ///< Each open file is told of a failure once.
};

} // namespace pinwheel::detail::sim
