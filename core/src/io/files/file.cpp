#include <pinwheel/core/file.hpp>

#include "io/files/file_call.hpp"
#include "io/files/offsets.hpp"
#include "io/files/read_write.hpp"

#include <algorithm>
#include <limits>

namespace pinwheel {

// Each call takes its FileUse before it can first wait, and does not touch the File afterwards. So another fiber may
// move or destroy the File meanwhile.

Result<File> File::open(const std::string& path, Mode mode, Deadline deadline) {
    return openWith(path, {.mode = mode}, deadline);
}

Result<File> File::openWith(const std::string& path, const Options& options, Deadline deadline) {
    PINWHEEL_TRY(detail::beginFileCall("File::open"));
    PINWHEEL_TRY(detail::checkPath(path));
    PINWHEEL_TRY(detail::checkPermissions(options.permissions));
    detail::FilePlatform& platform = detail::filePlatform();
    const auto openNow = [&] { return detail::OpenFile::open(platform, path, options); };
    return File{PINWHEEL_TRY(detail::runFileOperation(openNow, deadline))};
}

Result<std::size_t> File::readAt(std::uint64_t offset, std::span<char> buffer, Deadline deadline) const {
    const detail::FileUse use{opened_};
    const detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::readAt"));
    Range range{offset, buffer};
    PINWHEEL_TRY(detail::readRanges(*file, {&range, 1}, deadline));
    return range.count;
}

Result<void> File::readMany(std::span<Range> ranges, Deadline deadline) const {
    const detail::FileUse use{opened_};
    const detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::readMany"));
    return detail::readRanges(*file, ranges, deadline);
}

Result<void> File::writeAt(std::uint64_t offset, std::string_view bytes, Deadline deadline) const {
    const detail::FileUse use{opened_};
    const detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::writeAt"));
    return detail::writeBytes(*file, offset, bytes, deadline);
}

Result<void> File::sync(Deadline deadline) const {
    const detail::FileUse use{opened_};
    detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::sync"));
    return file->sync(detail::SyncScope::Everything, deadline);
}

Result<void> File::syncData(Deadline deadline) const {
    const detail::FileUse use{opened_};
    detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::syncData"));
    return file->sync(detail::SyncScope::Data, deadline);
}

Result<std::uint64_t> File::size(Deadline deadline) const {
    const detail::FileUse use{opened_};
    const detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::size"));
    const auto sizeNow = [&]() -> Result<std::uint64_t> {
        const detail::InodeStatus status = PINWHEEL_TRY(file->platform().statusOfOpen(file->fd()));
        return status.size;
    };
    const bool mayBlock = file->storage() != detail::Storage::LocalDisk && file->storage() != detail::Storage::Memory;
    if (mayBlock) return detail::runFileOperation(sizeNow, deadline);
    detail::maybeYieldBefore("File::size", detail::Cost::SystemCall);
    detail::countInReactor<&ReactorStats::numFileOperations>();
    return sizeNow();
}

Result<void> File::truncate(std::uint64_t size, Deadline deadline) const {
    const detail::FileUse use{opened_};
    const detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::truncate"));
    return detail::runFileOperation([&] { return file->platform().truncate(file->fd(), size); }, deadline);
}

Result<void> File::allocate(std::uint64_t size, Deadline deadline) const {
    const detail::FileUse use{opened_};
    const detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::allocate"));
    return detail::runFileOperation([&] { return file->platform().allocate(file->fd(), size); }, deadline);
}

Result<void> File::tryLock(Deadline deadline) const {
    const detail::FileUse use{opened_};
    detail::OpenFile* file = PINWHEEL_TRY(use.begin("File::tryLock"));
    return detail::runFileOperation([&] { return file->tryLock(); }, deadline);
}

Result<void> File::close(Deadline deadline) const {
    PINWHEEL_TRY(detail::beginFileCall("File::close"));
    const std::shared_ptr<detail::OpenFile> file = opened_;
    if (!file) return failure(std::errc::bad_file_descriptor);
    return file->close(deadline);
}

int File::fd() const noexcept { return opened_ && !opened_->isClosing() ? opened_->fd() : -1; }

std::size_t File::alignment() const noexcept { return opened_ ? opened_->alignment() : 1; }

AlignedBuffer File::makeBuffer(std::size_t size) const {
    if (size > std::numeric_limits<std::size_t>::max() - alignment()) throw std::bad_alloc{};
    constexpr std::size_t pageSize = 4096; // a buffer that straddles pages costs the kernel one more to pin
    return AlignedBuffer{detail::roundUp(size, alignment()), std::max(alignment(), pageSize)};
}

} // namespace pinwheel
