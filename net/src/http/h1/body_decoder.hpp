#pragma once

#include "http/body_buffer.hpp"
#include "http/refusal.hpp"

#include <cstdint>
#include <optional>

namespace pinwheel::detail {

/// As in HttpOptions.
struct RequestLimits {
    std::size_t maxHeaderBytes = 0;
    std::size_t maxBodyBytes = 0;
};

/// Takes a request's body out of its framing. Chunk extensions and trailers are checked, and dropped.
///
/// The framing is bounded by the body that it carries. Size lines draw on an allowance of `maxHeaderBytes`, which each
/// chunk refills by its size and a little more. The trailers have `maxHeaderBytes` of their own.
///
/// Beast 1.74 cannot be given this: it follows a quoted extension past the end of its line, and a last chunk that comes
/// in small pieces fails one of its assertions.
class BodyReader {
public:
    BodyReader(const RequestLimits& limits, BodyBuffer& body) noexcept : limits_{limits}, body_{body} {}

    /// With no length, the body is chunked. Refuses a length that there is no room for.
    [[nodiscard]] Refusable<> begin(std::optional<std::uint64_t> length) noexcept;
    /// Gives how much of `bytes` it took. The next call must offer the rest again.
    [[nodiscard]] Refusable<std::size_t> feed(std::string_view bytes) noexcept;
    [[nodiscard]] bool done() const noexcept { return left_ == 0 && next_ == Next::End; }

private:
    enum class Next : std::uint8_t { Size, EndOfChunk, Trailer, End };

    /// These give how much they took, which is nothing while a line is incomplete.
    [[nodiscard]] Refusable<std::size_t> takeData(std::string_view bytes) noexcept;
    [[nodiscard]] Refusable<std::size_t> takeEndOfChunk(std::string_view bytes) noexcept;
    [[nodiscard]] Refusable<std::size_t> takeLine(std::string_view bytes) noexcept;

    [[nodiscard]] Refusable<> parseSize(std::string_view line) noexcept;
    [[nodiscard]] Refusable<> parseTrailer(std::string_view line) noexcept;
    [[nodiscard]] Refusable<> expectData(std::uint64_t count) noexcept;

    RequestLimits limits_;
    BodyBuffer& body_;
    std::size_t left_ = 0;          ///< Bytes of the body that come before `next_`.
    std::size_t bodyAllowance_ = 0; ///< How many more may come after those.
    std::size_t lineAllowance_ = 0;
    std::size_t scanned_ = 0; ///< How much of an incomplete line is known to have no line feed.
    Next next_ = Next::End;
};

} // namespace pinwheel::detail
