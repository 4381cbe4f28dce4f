#include "http/h1/body_decoder.hpp"

#include "http/syntax.hpp"

#include <algorithm>
#include <charconv>

namespace pinwheel::detail {
namespace {

constexpr auto badChunk = refused(400, "a chunk or a trailer is malformed");
constexpr auto noRoomForBody = refused(503, "the server has no room for the body; try again later");

/// Enough for the longest plain size line, and a short extension.
constexpr std::size_t freeBytesPerSizeLine = 32;

} // namespace

Refusable<> BodyReader::begin(std::optional<std::uint64_t> length) noexcept {
    left_ = 0;
    scanned_ = 0;
    bodyAllowance_ = limits_.maxBodyBytes;
    lineAllowance_ = limits_.maxHeaderBytes;
    next_ = length ? Next::End : Next::Size;
    if (!length) return {};

    if (const Refusable<> expected = expectData(*length); !expected) return expected;
    bodyAllowance_ = 0;
    if (!body_.budgetAllows(left_)) return noRoomForBody;
    return {};
}

Refusable<std::size_t> BodyReader::feed(std::string_view bytes) noexcept {
    std::string_view rest = bytes;
    while (!rest.empty() && !done()) {
        Refusable<std::size_t> taken;
        if (left_ != 0) {
            taken = takeData(rest);
        } else if (next_ == Next::EndOfChunk) {
            taken = takeEndOfChunk(rest);
        } else {
            taken = takeLine(rest);
        }
        if (!taken) return taken;
        if (*taken == 0) break;
        rest.remove_prefix(*taken);
    }
    return bytes.size() - rest.size();
}

Refusable<std::size_t> BodyReader::takeData(std::string_view bytes) noexcept {
    const std::string_view data = bytes.substr(0, left_);
    left_ -= data.size();
    if (!body_.append(data, left_ + bodyAllowance_)) return noRoomForBody;
    return data.size();
}

Refusable<std::size_t> BodyReader::takeEndOfChunk(std::string_view bytes) noexcept {
    if (bytes == "\r") return 0;
    if (!bytes.starts_with(crlf)) return badChunk;
    next_ = Next::Size;
    return crlf.size();
}

Refusable<std::size_t> BodyReader::takeLine(std::string_view bytes) noexcept {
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

Refusable<> BodyReader::parseSize(std::string_view line) noexcept {
    std::uint64_t size = 0;
    const auto [end, error] = std::from_chars(line.begin(), line.end(), size, 16);
    if (error != std::errc{} || !areChunkExtensions({end, line.end()})) return badChunk;
    if (size == 0) {
        next_ = Next::Trailer;
        lineAllowance_ = limits_.maxHeaderBytes;
        return {};
    }
    next_ = Next::EndOfChunk;
    for (const std::uint64_t refill : {size, std::uint64_t{freeBytesPerSizeLine}}) // their sum could overflow
        lineAllowance_ += std::min<std::uint64_t>(refill, limits_.maxHeaderBytes - lineAllowance_);
    return expectData(size);
}

Refusable<> BodyReader::parseTrailer(std::string_view line) noexcept {
    if (line.empty()) {
        next_ = Next::End;
        return {};
    }
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || !isToken(line.substr(0, colon))) return badChunk;
    return {};
}

Refusable<> BodyReader::expectData(std::uint64_t count) noexcept {
    if (count > bodyAllowance_) return refused(413, "the body is too large");
    left_ = count;
    bodyAllowance_ -= count;
    return {};
}

} // namespace pinwheel::detail
