#pragma once

#include <pinwheel/core/file.hpp>

#include <algorithm>
#include <string_view>

namespace pinwheel::detail {

/// Reads a range of a file piece by piece, through one buffer. A direct file is read in whole blocks.
class FilePieces {
public:
    explicit FilePieces(const File& file) noexcept : file_{file} {}

    /// The start of the range, valid until the next call. It is never empty. Waits.
    [[nodiscard]] Result<std::string_view> read(std::uint64_t offset, std::uint64_t length) {
        constexpr std::uint64_t longestPiece = std::uint64_t{64} * 1024;
        const std::size_t skipped = offset % file_.alignment();
        if (buffer_.size() == 0) buffer_ = file_.makeBuffer(skipped + std::min(length, longestPiece));
        const std::size_t count = PINWHEEL_TRY(file_.readAt(offset - skipped, buffer_));
        if (count <= skipped) return failure(Error::EndOfStream);
        return std::string_view{buffer_.data(), count}.substr(skipped, length);
    }

private:
    const File& file_;
    AlignedBuffer buffer_;
};

} // namespace pinwheel::detail
