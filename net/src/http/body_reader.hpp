#pragma once

#include "refusal.hpp"

#include <cstdint>
#include <expected>
#include <optional>
#include <string>

namespace pinwheel::detail {

/// Takes a request's body out of its framing. Chunk extensions and trailers are checked, and dropped.
///
/// Beast 1.74 cannot be given this: it follows a quoted extension past the end of its line, and a last chunk that comes
/// in small pieces fails one of its assertions.
class BodyReader {
public:
    BodyReader() = default;
    /// With no length, the body is chunked. `maxLineBytes` bounds each size line, and the trailers together.
    BodyReader(std::optional<std::uint64_t> length, std::size_t maxBodyBytes, std::size_t maxLineBytes) noexcept;

    /// Appends to `body`, and gives how much of `bytes` it took. The next call must offer the rest again.
    [[nodiscard]] std::expected<std::size_t, Refusal> feed(std::string_view bytes, std::string& body);
    [[nodiscard]] bool done() const noexcept { return left_ == 0 && next_ == Next::End; }

private:
    enum class Next : std::uint8_t { Size, EndOfChunk, Trailer, End };

    [[nodiscard]] Refusal takeLine(std::string_view line);

    std::uint64_t left_ = 0; ///< Bytes of the body that come before `next_`.
    std::size_t bodyAllowance_ = 0;
    std::size_t lineAllowance_ = 0;
    Next next_ = Next::End;
};

} // namespace pinwheel::detail
