#include "http/client/request_writer.hpp"

#include "http/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>

namespace pinwheel::detail {
namespace {

/// Copying this much costs less than a second system call, and any socket takes it whether or not the server reads.
constexpr std::size_t longestBodyWithHead = std::size_t{8} * 1024;

/// Room for one piece of a body, with room around it for a chunk's framing, so that a chunk is one write.
class PieceBuffer {
public:
    [[nodiscard]] std::span<char> data() noexcept { return {bytes_.data() + longestSizeLine, longestPiece}; }

    /// Frames the first `count` bytes of `data`. With none, it is the last chunk.
    [[nodiscard]] std::string_view asChunk(std::size_t count) {
        const std::string sizeLine = fmt::format("{:x}{}", count, crlf);
        char* const start = data().data() - sizeLine.size();
        std::ranges::copy(sizeLine, start);
        const char* const end = std::ranges::copy(crlf, data().data() + count).out;
        return {start, end};
    }

private:
    static constexpr std::size_t longestPiece = std::size_t{64} * 1024;
    static constexpr std::size_t longestSizeLine = std::string_view{"10000\r\n"}.size();

    std::array<char, longestSizeLine + longestPiece + crlf.size()> bytes_;
};

} // namespace

Result<void> RequestWriter::writeHead(std::string_view authority, std::string_view target) {
    constexpr std::size_t usualHeadLength = 512;
    const bool includesBody = request_.source() == nullptr && request_.bytes().size() <= longestBodyWithHead;
    const std::string_view body = includesBody ? request_.bytes() : "";
    std::string text;
    text.reserve(usualHeadLength + body.size());
    request_.appendHead(text, authority, target);
    text += body;
    PINWHEEL_TRY(writeAll(text));
    isComplete_ = includesBody;
    return {};
}

Result<void> RequestWriter::writeBody() {
    const HttpBodySource* source = request_.source();
    PINWHEEL_TRY(source != nullptr ? writeFromSource(*source) : writeAll(request_.bytes()));
    isComplete_ = true;
    return {};
}

Result<void> RequestWriter::writeFromSource(const HttpBodySource& source) {
    const auto buffer = std::make_unique_for_overwrite<PieceBuffer>();
    BodySourceReader reader{source};
    hasTouchedSource_ = true;
    while (!reader.done()) {
        isInSource_ = true;
        const Result<std::size_t> count = reader.read(buffer->data());
        isInSource_ = false;
        throwIfCancelled(); // a source that has given up may say that it has ended
        if (!count) {
            sourceHasFailed_ = true;
            return failure(count.error());
        }
        const std::string_view piece{buffer->data().data(), *count};
        PINWHEEL_TRY(writeAll(source.length ? piece : buffer->asChunk(piece.size())));
    }
    return {};
}

Result<void> RequestWriter::writeAll(std::string_view bytes) {
    while (!bytes.empty()) {
        const std::size_t count = PINWHEEL_TRY(connection_.write(bytes, timeout_, deadline_));
        bytesWritten_ += count;
        bytes.remove_prefix(count);
    }
    return {};
}

} // namespace pinwheel::detail
