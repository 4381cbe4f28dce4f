#include "platform/sim/disk/file_description.hpp"

#include "io/files/offsets.hpp"

#include <cerrno>

namespace pinwheel::detail::sim {

FileDescription::FileDescription(World& world, Host& host, std::string path, std::shared_ptr<Inode> inode,
                                 bool isWritable) noexcept
    : choices_{world.kernel.choices}, log_{world.kernel.log}, conditions_{world.diskConditions}, host_{host},
      path_{std::move(path)}, inode_{std::move(inode)}, isWritable_{isWritable}, failedSyncsSeen_{inode_->failedSyncs} {
    ++inode_->opens;
}

Result<std::shared_ptr<FileDescription>> FileDescription::find(World& world, int fd) {
    auto file = std::dynamic_pointer_cast<FileDescription>(world.findDescription(fd));
    if (!file) return systemFailure(EBADF);
    if (file->isClosed()) return systemFailure(EIO);
    return file;
}

void FileDescription::onClose() {
    unlock();
    --inode_->opens;
}

Result<std::size_t> FileDescription::enableDirectIo() noexcept {
    if (inode_->isDirectory()) return failure(Error::NoDirectIo);
    alignment_ = conditions_.directAlignment;
    return alignment_;
}

Result<std::size_t> FileDescription::transfer(const IoCommand& command) {
    const bool isWrite = command.direction == IoDirection::Write;
    if (isWrite && !isWritable_) return systemFailure(EBADF);
    if (inode_->isDirectory()) return systemFailure(EISDIR);
    if (command.memory.empty()) return 0;

    Result<std::size_t> count = systemFailure(EIO);
    if (isWrite) {
        count = write(command.offset, command.memory);
    } else if (!diskFails()) {
        count = read(command.offset, command.memory);
    }
    if (log_.isOn()) {
        log_("{} {} {} bytes at {} of {}: {}", host_.name, isWrite ? "writes" : "reads", command.memory.size(),
             command.offset, path_, describeOutcome(count));
    }
    return count;
}

std::optional<std::size_t> FileDescription::readCached(std::uint64_t offset, std::span<char> buffer) {
    if (inode_->isDirectory() || !choices_.happens(conditions_.chanceOfCacheHit)) return std::nullopt;
    const std::size_t count = read(offset, buffer);
    log_("{} reads {} bytes at {} of {} from the cache: {}", host_.name, buffer.size(), offset, path_, count);
    return count;
}

bool FileDescription::hasCachedPages(std::uint64_t offset, std::size_t length) noexcept {
    return offset + length <= inode_->contents.size() && choices_.happens(conditions_.chanceOfCacheHit);
}

std::size_t FileDescription::read(std::uint64_t offset, std::span<char> buffer) noexcept {
    const std::size_t blocks = buffer.size() / alignment_;
    const bool isShort = blocks > 1 && choices_.happens(conditions_.chanceOfShortRead);
    if (isShort) buffer = buffer.first(choices_.partOf(blocks) * alignment_);
    return inode_->contents.read(offset, buffer, isAlignmentOfDirectFile(alignment_));
}

/// As on Linux, only a full disk makes a write short. Pinwheel relies on that to keep writes that overlap from mixing.
Result<std::size_t> FileDescription::write(std::uint64_t offset, std::span<const char> bytes) {
    const std::uint64_t largestSize = host_.disk.largestSizeOf(*inode_);
    const std::uint64_t room = largestSize - std::min(offset, largestSize);
    const std::size_t count = roundDown(std::min<std::uint64_t>(bytes.size(), room), alignment_);
    if (count == 0) return systemFailure(ENOSPC);

    const bool fails = diskFails();
    const std::size_t written = fails ? choices_.below(count + 1) : count;
    if (written != 0) inode_->contents.write(offset, bytes.first(written));
    host_.disk.touch(*inode_);
    if (fails) return systemFailure(EIO);
    return count;
}

Result<void> FileDescription::sync() {
    const Result<void> synced = syncNow();
    if (log_.isOn()) log_("{} syncs {}: {}", host_.name, path_, describeOutcome(synced));
    return synced;
}

Result<void> FileDescription::syncNow() {
    if (diskFails()) {
        inode_->contents.failToSync(choices_);
        ++inode_->failedSyncs;
    } else {
        inode_->contents.sync();
        inode_->entries.sync();
    }
    const bool hasFailure = std::exchange(failedSyncsSeen_, inode_->failedSyncs) != inode_->failedSyncs;
    if (hasFailure) return systemFailure(EIO);
    return {};
}

Result<void> FileDescription::truncate(std::uint64_t size) {
    if (!isWritable_ || size > longestFile) return systemFailure(EINVAL);
    if (size > host_.disk.largestSizeOf(*inode_)) return systemFailure(ENOSPC);
    if (diskFails()) return systemFailure(EIO);
    log_("{} sets the size of {} to {}", host_.name, path_, size);
    inode_->contents.resize(size);
    host_.disk.touch(*inode_);
    return {};
}

Result<void> FileDescription::allocate(std::uint64_t size) {
    if (size == 0) return {};
    if (!isWritable_) return systemFailure(EBADF);
    return truncate(std::max(size, inode_->contents.size()));
}

Result<void> FileDescription::tryLock() noexcept {
    if (inode_->lockHolder != nullptr && inode_->lockHolder != this) return failure(Error::FileLocked);
    inode_->lockHolder = this;
    return {};
}

void FileDescription::unlock() noexcept {
    if (inode_->lockHolder == this) inode_->lockHolder = nullptr;
}

} // namespace pinwheel::detail::sim
