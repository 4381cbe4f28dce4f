#pragma once

#include "http/refusal.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pinwheel::detail {

/// Takes the body of one request or reply out of its framing, with no I/O and no copy. Chunk extensions and trailers
/// are checked, and dropped.
///
/// A peer could send framing without end, so the framing is bounded by the body that it carries. Size lines draw on
/// an allowance of `maxHeaderBytes`, which each chunk refills by its size and a little more. The trailers have
/// `maxHeaderBytes` of their own.
///
/// Beast 1.74 cannot do this job: it follows a quoted extension past the end of its line, and a last chunk that comes
/// in small pieces fails one of its assertions.
class BodyDecoder {
public:
    /// With no length, the body is chunked.
    BodyDecoder(std::optional<std::uint64_t> length, std::size_t maxHeaderBytes) noexcept
        : maxHeaderBytes_{maxHeaderBytes}, lineAllowance_{maxHeaderBytes}, dataLeft_{length.value_or(0)},
          next_{length ? Next::End : Next::Size} {}

    /// Removes the next piece of the body from `bytes`, with the framing before it, and gives that piece. The piece is
    /// empty if the body is `done`, or if `bytes` has too little; the next call must then offer what is left again, and
    /// more. A chunk that is larger than `room` is refused as soon as its size is known.
    [[nodiscard]] Refusable<std::string_view> takePiece(std::string_view& bytes, std::uint64_t room) noexcept;
    [[nodiscard]] bool done() const noexcept { return dataLeft_ == 0 && next_ == Next::End; }
    /// How much of the body is still to come, at least.
    [[nodiscard]] std::uint64_t leastBytesLeft() const noexcept { return dataLeft_; }

private:
    enum class Next : std::uint8_t { Size, EndOfChunk, Trailer, End };

    // These give the length of the framing that they have read, which is zero while it is incomplete.
    [[nodiscard]] Refusable<std::size_t> readEndOfChunk(std::string_view bytes) noexcept;
    [[nodiscard]] Refusable<std::size_t> readLine(std::string_view bytes) noexcept;

    [[nodiscard]] Refusable<> parseSize(std::string_view line) noexcept;
    [[nodiscard]] Refusable<> parseTrailer(std::string_view line) noexcept;
    void refillAllowance(std::uint64_t count) noexcept;

    std::size_t maxHeaderBytes_;
    std::size_t lineAllowance_;
    std::size_t scanned_ = 0; ///< How much of an incomplete line is known to have no line feed.
    std::uint64_t dataLeft_;  ///< The bytes of the body that come before `next_`.
    Next next_;
};

} // namespace pinwheel::detail
