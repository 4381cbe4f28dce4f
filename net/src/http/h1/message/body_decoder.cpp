#include "http/h1/message/body_decoder.hpp"

#include "http/syntax.hpp"

#include <algorithm>
#include <charconv>

namespace pinwheel::detail {
namespace {

constexpr auto badChunk = refused(400, "a chunk or a trailer is malformed");

/// Enough for the longest plain size line, and a short extension.
constexpr std::size_t freeBytesPerSizeLine = 32;

} // namespace

Refusable<std::string_view> BodyDecoder::takePiece(std::string_view& bytes, std::uint64_t room) noexcept {
    while (dataLeft_ == 0) {
        if (next_ == Next::End || bytes.empty()) return {};
        const Refusable<std::size_t> length = next_ == Next::EndOfChunk ? readEndOfChunk(bytes) : readLine(bytes);
        if (!length) return std::unexpected{length.error()};
        if (*length == 0) return {};
        bytes.remove_prefix(*length);
    }
    if (dataLeft_ > room) return bodyTooLarge;

    const std::string_view piece = bytes.substr(0, dataLeft_);
    bytes.remove_prefix(piece.size());
    dataLeft_ -= piece.size();
    return piece;
}

Refusable<std::size_t> BodyDecoder::readEndOfChunk(std::string_view bytes) noexcept {
    if (bytes == "\r") return 0;
    if (!bytes.starts_with(crlf)) return badChunk;
    next_ = Next::Size;
    return crlf.size();
}

Refusable<std::size_t> BodyDecoder::readLine(std::string_view bytes) noexcept {
    bytes = bytes.substr(0, lineAllowance_);
    const std::size_t lineFeed = bytes.find('\n', scanned_);
    if (lineFeed == std::string_view::npos) {
        if (bytes.size() == lineAllowance_) return refused(431, "the chunks' extensions or the trailers are too large");
        scanned_ = bytes.size();
        return 0;
    }
    const std::size_t length = lineFeed + 1;
    scanned_ = 0;
    lineAllowance_ -= length;

    std::string_view line = bytes.substr(0, length);
    if (!line.ends_with(crlf)) return badChunk;
    line.remove_suffix(crlf.size());
    if (!isFieldValue(line)) return badChunk;
    const Refusable<> parsed = next_ == Next::Size ? parseSize(line) : parseTrailer(line);
    if (!parsed) return std::unexpected{parsed.error()};
    return length;
}

Refusable<> BodyDecoder::parseSize(std::string_view line) noexcept {
    std::uint64_t size = 0;
    const auto [end, error] = std::from_chars(line.begin(), line.end(), size, 16);
    if (error != std::errc{} || !areChunkExtensions({end, line.end()})) return badChunk;
    if (size == 0) {
        next_ = Next::Trailer;
        lineAllowance_ = maxHeaderBytes_;
        return {};
    }
    dataLeft_ = size;
    next_ = Next::EndOfChunk;
    // In two steps, since their sum could overflow.
    refillAllowance(size);
    refillAllowance(freeBytesPerSizeLine);
    return {};
}

Refusable<> BodyDecoder::parseTrailer(std::string_view line) noexcept {
    if (line.empty()) {
        next_ = Next::End;
        return {};
    }
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || !isToken(line.substr(0, colon))) return badChunk;
    return {};
}

void BodyDecoder::refillAllowance(std::uint64_t count) noexcept {
    lineAllowance_ += std::min<std::uint64_t>(count, maxHeaderBytes_ - lineAllowance_);
}

} // namespace pinwheel::detail
