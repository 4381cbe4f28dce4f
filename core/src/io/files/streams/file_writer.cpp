#include <pinwheel/core/file_stream.hpp>

#include "io/files/copying.hpp"
#include "io/files/offsets.hpp"
#include "io/files/open_file.hpp"
#include "io/files/streams/stream_blocks.hpp"

#include <algorithm>

namespace pinwheel {

class FileWriter::State : detail::NonCopyable {
public:
    State(File file, const FileStreamOptions& options)
        : file_{std::move(file)}, blocks_{file_, options}, start_{detail::roundDown(options.offset, file_.alignment())},
          filled_{options.offset - start_}, flushed_{filled_}, needsOldBytes_{filled_ != 0} {}

    [[nodiscard]] const File& file() const noexcept { return file_; }
    [[nodiscard]] std::uint64_t position() const noexcept { return offsetOfTail() + filled_; }

    /// Takes some of the bytes, and gives the count.
    [[nodiscard]] Result<std::size_t> writeSome(std::string_view bytes, Deadline deadline) {
        const detail::ExclusiveStreamCall exclusive{isInCall_, "FileWriter::write"};
        detail::maybeYieldBefore("FileWriter::write", detail::costOfCopying(bytes.size()));
        if (error_) return failure(error_);
        PINWHEEL_TRY(blocks_.prepareMemory(deadline));
        if (needsOldBytes_) PINWHEEL_TRY(readOldBytes(deadline));
        if (filled_ == blocks_.blockSize()) PINWHEEL_TRY(startTail());
        PINWHEEL_TRY(joinUntilUnderWay(blocks_.count() - 1, deadline)); // the tail needs a block's memory

        const std::span<char> room = blocks_.memoryOf(started_).subspan(filled_);
        const std::size_t count = std::min({bytes.size(), room.size(), detail::longestCopy});
        std::ranges::copy(bytes.substr(0, count), room.begin());
        filled_ += count;
        return count;
    }

    [[nodiscard]] Result<void> flush(Deadline deadline) {
        const detail::ExclusiveStreamCall exclusive{isInCall_, "FileWriter::flush"};
        return writeEverything(deadline, "FileWriter::flush");
    }

    [[nodiscard]] Result<File> finish(Deadline deadline) {
        const detail::ExclusiveStreamCall exclusive{isInCall_, "FileWriter::finish"};
        PINWHEEL_TRY(writeEverything(deadline, "FileWriter::finish"));
        const detail::OpenFile* opened = insideOf(file_);
        const bool isDevice = opened != nullptr && !opened->isRegular();
        PINWHEEL_TRY(isDevice ? syncDevice(deadline) : truncateAndSync(deadline));
        error_ = Error::Closed;
        return std::move(file_);
    }

private:
    [[nodiscard]] std::uint64_t offsetOfTail() const noexcept { return start_ + started_ * blocks_.blockSize(); }

    /// A direct file is written in whole sectors, so a start in the middle of one must keep what is before it.
    [[nodiscard]] Result<void> readOldBytes(Deadline deadline) {
        const std::span<char> sector = blocks_.memoryOf(0).first(file_.alignment());
        const std::size_t count = PINWHEEL_TRY(file_.readAt(start_, sector, deadline));
        std::ranges::fill(sector.subspan(count), '\0');
        needsOldBytes_ = false;
        return {};
    }

    [[nodiscard]] Result<void> startTail() {
        PINWHEEL_TRY(blocks_.startWrite(started_, offsetOfTail()));
        ++started_;
        filled_ = 0;
        flushed_ = 0;
        return {};
    }

    /// Waits for the oldest blocks, until no more than `most` are under way.
    [[nodiscard]] Result<void> joinUntilUnderWay(std::size_t most, Deadline deadline) {
        while (started_ - joined_ > most) {
            const Result<std::size_t> written = PINWHEEL_TRY(blocks_.join(joined_, deadline));
            ++joined_;
            if (!written) return fail(written.error());
        }
        return {};
    }

    [[nodiscard]] Result<void> writeEverything(Deadline deadline, const char* what) {
        detail::maybeYieldBefore(what, detail::Cost::Memory);
        if (error_) return failure(error_);
        PINWHEEL_TRY(joinUntilUnderWay(0, deadline));
        if (flushed_ == filled_) return {};

        // The tail stays in its block, since a direct file's last sector must be written again when more comes.
        const std::span<char> tail = blocks_.memoryOf(started_);
        const std::size_t from = detail::roundDown(flushed_, file_.alignment());
        const std::size_t to = detail::roundUp(filled_, file_.alignment());
        std::ranges::fill(tail.subspan(filled_, to - filled_), '\0');
        const Result<void> written = file_.writeAt(offsetOfTail() + from, {tail.data() + from, to - from}, deadline);
        if (!written) return written.error() == std::errc::timed_out ? written : fail(written.error());
        flushed_ = filled_;
        return {};
    }

    [[nodiscard]] Result<void> truncateAndSync(Deadline deadline) {
        const std::uint64_t size = PINWHEEL_TRY(file_.size(deadline));
        if (size != position()) PINWHEEL_TRY(file_.truncate(position(), deadline));
        return file_.sync(deadline);
    }

    [[nodiscard]] Result<void> syncDevice(Deadline deadline) {
        const Result<void> synced = file_.sync(deadline);
        const bool hasNoSync = !synced && synced.error() == std::errc::invalid_argument; // as /dev/null has none
        return hasNoSync ? Result<void>{} : synced;
    }

    [[nodiscard]] Result<void> fail(std::error_code error) noexcept {
        error_ = error;
        return failure(error);
    }

    File file_;
    detail::StreamBlocks blocks_;
    const std::uint64_t start_; ///< The offset of block zero.
    /// Blocks whose writes have been started. It is also the number of the *tail*: the block that is being filled.
    std::uint64_t started_ = 0;
    std::uint64_t joined_ = 0;
    std::size_t filled_;  ///< Of the tail.
    std::size_t flushed_; ///< As much of the tail as the file has.
    bool needsOldBytes_;
    bool isInCall_ = false;
    std::error_code error_;
};

FileWriter::FileWriter(File file, const FileStreamOptions& options)
    : state_{std::make_unique<State>(std::move(file), options)} {}

FileWriter::FileWriter(FileWriter&& other) noexcept = default;
FileWriter& FileWriter::operator=(FileWriter&& other) noexcept = default;
FileWriter::~FileWriter() = default;

Result<void> FileWriter::write(std::string_view bytes, Deadline deadline) {
    do {
        const std::size_t count = PINWHEEL_TRY(state_->writeSome(bytes, deadline));
        bytes.remove_prefix(count);
    } while (!bytes.empty());
    return {};
}

Result<void> FileWriter::flush(Deadline deadline) { return state_->flush(deadline); }

Result<File> FileWriter::finish(Deadline deadline) { return state_->finish(deadline); }

std::uint64_t FileWriter::position() const noexcept { return state_->position(); }

const File& FileWriter::file() const noexcept { return state_->file(); }

} // namespace pinwheel
