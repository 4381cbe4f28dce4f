#include "io/files/read_write.hpp"

#include "io/files/copying.hpp"
#include "io/files/file_call.hpp"
#include "io/files/offsets.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// The queue never divides a write of this length.
constexpr std::size_t longestBufferedWriteInQueue = longestPieceBesideRivals;

/// Commands have one type of memory for both directions, and a write does not change it.
std::span<char> asMemoryOfWrite(std::string_view bytes) noexcept {
    return {const_cast<char*>(bytes.data()), bytes.size()};
}

Result<void> requireWhole(std::size_t written, std::string_view bytes) noexcept {
    if (written != bytes.size()) return failure(std::errc::io_error);
    return {};
}

/// The kernel would take an offset of -1 for the file's own position, and would serve some misaligned calls from the
/// cache, on some file systems. So the answer must not be left to it.
Result<void> checkRange(const OpenFile& file, const File::Range& range) noexcept {
    if (range.buffer.empty()) return {};
    if (range.offset > longestFile - range.buffer.size()) return failure(std::errc::invalid_argument);

    const auto address = reinterpret_cast<std::uintptr_t>(range.buffer.data());
    const std::uint64_t allBits = range.offset | range.buffer.size() | address;
    if ((allBits & (file.alignment() - 1)) != 0) return failure(Error::Misaligned);
    return {};
}

std::optional<std::size_t> readOnceInPlace(const OpenFile& file, std::uint64_t offset,
                                           std::span<char> buffer) noexcept {
    if (file.storage() != Storage::Memory) return file.platform().readCached(file.fd(), offset, buffer);
    const Result<std::size_t> count = file.platform().transfer({IoDirection::Read, file.fd(), offset, buffer});
    if (!count) return std::nullopt; // the way that waits will report it
    return *count;
}

/// Reads until the range is done, and gives true, or until the rest would have to wait. May yield.
bool readInPlace(const OpenFile& file, File::Range& range) {
    while (range.count < range.buffer.size()) {
        maybeYieldBefore("File::readAt", Cost::SystemCall);
        const std::span<char> rest = range.buffer.subspan(range.count);
        const std::span<char> part = rest.first(std::min(rest.size(), longestCopy));
        const std::optional<std::size_t> count = readOnceInPlace(file, range.offset + range.count, part);
        if (!count) return false;
        if (*count == 0) break;
        range.count += *count;
    }
    return true;
}

bool mayReadInPlace(const OpenFile& file) noexcept {
    if (file.storage() == Storage::Memory) return true;
    if (file.storage() == Storage::Special || file.isDirect() || !thisReactor->config.usePreadv2) return false;
    // A miss makes the kernel start to read, which would let a group that is held back jump the queue.
    return !thisReactor->files.transfers().shares().isHeldBack(thisGroup);
}

/// Gives the ranges from the first that must wait.
Result<std::span<File::Range>> readLeadingRangesInPlace(const OpenFile& file, std::span<File::Range> ranges,
                                                        Deadline deadline) {
    if (!mayReadInPlace(file)) return ranges;
    while (!ranges.empty()) {
        const bool isDone = readInPlace(file, ranges.front());
        if (!isDone) break;
        countInReactor<&ReactorStats::numCachedFileReads>();
        ranges = ranges.subspan(1);
        if (!ranges.empty() && hasPassed(deadline)) return failure(std::errc::timed_out);
    }
    return ranges;
}

Result<void> readOnHelper(const OpenFile& file, std::span<File::Range> ranges, Deadline deadline) {
    const auto readEach = [&]() -> Result<void> {
        for (File::Range& range : ranges) {
            const IoCommand command{IoDirection::Read, file.fd(), range.offset, range.buffer};
            range.count = PINWHEEL_TRY(transferAll(file.platform(), command));
        }
        return {};
    };
    return runOnFileHelper(readEach, deadline);
}

Result<void> runInQueue(const OpenFile& file, IoDirection direction, std::span<File::Range> ranges, Deadline deadline) {
    const TimedFileWait timed;
    FileTransfer transfer{direction, {.fd = file.fd(), .alignment = file.alignment()}, ranges};
    thisReactor->files.transfers().run(transfer, deadline);
    if (transfer.anyWasWithdrawn()) throwIfCancelled();
    return unlessKilled(transfer.result());
}

Result<void> writeInQueue(const OpenFile& file, std::uint64_t offset, std::string_view bytes, Deadline deadline) {
    File::Range range{offset, asMemoryOfWrite(bytes)};
    PINWHEEL_TRY(runInQueue(file, IoDirection::Write, {&range, 1}, deadline));
    return requireWhole(range.count, bytes);
}

bool isOnDisk(const OpenFile& file) noexcept {
    return file.storage() == Storage::LocalDisk || file.storage() == Storage::RemoteDisk;
}

} // namespace

Result<void> readRanges(const OpenFile& file, std::span<File::Range> ranges, Deadline deadline) {
    bool hasBytes = false;
    for (File::Range& range : ranges) {
        PINWHEEL_TRY(checkRange(file, range));
        range.count = 0;
        hasBytes |= !range.buffer.empty();
    }
    if (!hasBytes) {
        maybeYieldBefore("File::readAt", Cost::Memory);
        return {};
    }

    countInReactor<&ReactorStats::numFileOperations>(ranges.size());
    const std::span<File::Range> rest = PINWHEEL_TRY(readLeadingRangesInPlace(file, ranges, deadline));
    if (!rest.empty()) {
        PINWHEEL_TRY(isOnDisk(file) ? runInQueue(file, IoDirection::Read, rest, deadline)
                                    : readOnHelper(file, rest, deadline));
    }
    for (const File::Range& range : ranges) countInReactor<&ReactorStats::fileBytesRead>(range.count);
    return {};
}

Result<void> writeBytes(const OpenFile& file, std::uint64_t offset, std::string_view bytes, Deadline deadline) {
    if (bytes.empty()) {
        maybeYieldBefore("File::writeAt", Cost::Memory);
        return {};
    }
    PINWHEEL_TRY(checkRange(file, {offset, asMemoryOfWrite(bytes)}));

    countInReactor<&ReactorStats::numFileOperations>();
    if (isOnDisk(file) && (file.isDirect() || bytes.size() <= longestBufferedWriteInQueue)) {
        PINWHEEL_TRY(writeInQueue(file, offset, bytes, deadline));
    } else {
        const auto write = [&] { return writeAllBlocking(file.platform(), file.fd(), offset, bytes); };
        PINWHEEL_TRY(runOnFileHelper(write, deadline));
    }
    countInReactor<&ReactorStats::fileBytesWritten>(bytes.size());
    return {};
}

Result<std::size_t> transferAll(FilePlatform& platform, IoCommand command) noexcept {
    std::size_t done = 0;
    while (!command.memory.empty()) {
        const Result<std::size_t> count = platform.transfer(command);
        if (!count && count.error() == std::errc::interrupted) continue;
        if (!count) return count;
        if (*count == 0) break;
        command.advance(*count);
        done += *count;
    }
    return done;
}

Result<void> writeAllBlocking(FilePlatform& platform, int fd, std::uint64_t offset, std::string_view bytes) noexcept {
    const IoCommand command{IoDirection::Write, fd, offset, asMemoryOfWrite(bytes)};
    const std::size_t written = PINWHEEL_TRY(transferAll(platform, command));
    return requireWhole(written, bytes);
}

} // namespace pinwheel::detail
