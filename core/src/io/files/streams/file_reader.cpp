#include <pinwheel/core/file_stream.hpp>

#include "io/files/copying.hpp"
#include "io/files/offsets.hpp"
#include "io/files/streams/stream_blocks.hpp"

#include <algorithm>

namespace pinwheel {

class FileReader::State : detail::NonCopyable {
public:
    State(File file, const FileStreamOptions& options)
        : file_{std::move(file)}, blocks_{file_, options}, start_{detail::roundDown(options.offset, file_.alignment())},
          position_{options.offset} {}

    [[nodiscard]] const File& file() const noexcept { return file_; }
    [[nodiscard]] std::uint64_t position() const noexcept { return position_; }

    /// Gives up to `most` of the next bytes, for a call named `what`. Empty is the end.
    [[nodiscard]] Result<std::string_view> take(std::size_t most, Deadline deadline, const char* what) {
        const detail::ExclusiveStreamCall exclusive{isInCall_, what};
        detail::maybeYieldBefore(what, detail::costOfCopying(std::min(most, unread_.size())));
        if (unread_.empty() && most != 0) PINWHEEL_TRY(takeNextBlock(deadline));
        const std::string_view taken = unread_.substr(0, most);
        unread_.remove_prefix(taken.size());
        position_ += taken.size();
        return taken;
    }

private:
    [[nodiscard]] std::uint64_t offsetOf(std::uint64_t block) const noexcept {
        return start_ + block * blocks_.blockSize();
    }

    [[nodiscard]] Result<void> takeNextBlock(Deadline deadline) {
        if (error_) return failure(error_);
        if (hasEnded_) return {};
        PINWHEEL_TRY(blocks_.prepareMemory(deadline));
        const Result<void> allStarted = readAhead();
        if (started_ == taken_) return allStarted; // with fewer fibers than blocks, it is only slower
        const Result<std::size_t> count = PINWHEEL_TRY(blocks_.join(taken_, deadline));
        if (!count) {
            error_ = count.error();
            return failure(error_);
        }

        const std::size_t beforePosition = std::min<std::size_t>(position_ - offsetOf(taken_), *count);
        unread_ = std::string_view{blocks_.memoryOf(taken_).data(), *count}.substr(beforePosition);
        hasEnded_ = *count < blocks_.blockSize();
        ++taken_;
        return {};
    }

    /// Most files fit in the first block, and then need no other.
    [[nodiscard]] Result<void> readAhead() {
        const std::uint64_t wanted = taken_ == 0 ? 1 : taken_ + blocks_.count();
        while (started_ < wanted) {
            PINWHEEL_TRY(blocks_.startRead(started_, offsetOf(started_)));
            ++started_;
        }
        return {};
    }

    const File file_;
    detail::StreamBlocks blocks_;
    const std::uint64_t start_; ///< The offset of block zero.
    std::uint64_t position_;
    std::uint64_t started_ = 0; ///< Blocks whose reads have been started.
    std::uint64_t taken_ = 0;   ///< Blocks that the caller has been given.
    std::string_view unread_;   ///< Of the last block that was taken.
    bool hasEnded_ = false;
    bool isInCall_ = false;
    std::error_code error_;
};

FileReader::FileReader(File file, const FileStreamOptions& options)
    : state_{std::make_unique<State>(std::move(file), options)} {}

FileReader::FileReader(FileReader&& other) noexcept = default;
FileReader& FileReader::operator=(FileReader&& other) noexcept = default;
FileReader::~FileReader() = default;

Result<std::string_view> FileReader::next(Deadline deadline) {
    return state_->take(std::string_view::npos, deadline, "FileReader::next");
}

Result<std::size_t> FileReader::read(std::span<char> buffer, Deadline deadline) {
    const std::size_t most = std::min(buffer.size(), detail::longestCopy);
    const std::string_view bytes = PINWHEEL_TRY(state_->take(most, deadline, "FileReader::read"));
    std::ranges::copy(bytes, buffer.begin());
    return bytes.size();
}

Result<void> FileReader::readExactly(std::span<char> buffer, Deadline deadline) {
    while (!buffer.empty()) {
        const std::size_t count = PINWHEEL_TRY(read(buffer, deadline));
        if (count == 0) return failure(Error::EndOfStream);
        buffer = buffer.subspan(count);
    }
    return {};
}

std::uint64_t FileReader::position() const noexcept { return state_->position(); }

const File& FileReader::file() const noexcept { return state_->file(); }

} // namespace pinwheel
