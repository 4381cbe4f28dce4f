#pragma once

#include "http/header_rules.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/http_field.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

/// All that is known of a reply before its body. The headers point into its own text, so it stays in one place.
struct ReplyHead : NonCopyable {
    /// How the body's end is known (RFC 9112, section 6.3).
    enum class Framing : std::uint8_t { NoBody, Length, Chunks, UntilClose };

    int status = 0; ///< Zero until the head is complete.
    std::vector<HttpField> headers;
    std::optional<std::uint64_t> contentLength;
    Framing framing = Framing::NoBody;
    bool keepAlive = false; ///< The connection can take another request once the body has been read.
    std::string text;

    [[nodiscard]] bool isUpgrade() const noexcept { return status == switchingProtocols; }
};

/// Reads the head of one reply, and skips the 1xx replies before it. It does no I/O. However the bytes are divided
/// between calls, the work is in proportion to their number.
class ReplyHeadParser {
public:
    /// `maxBytes` is for all the heads together.
    ReplyHeadParser(ReplyHead& head, std::size_t maxBytes, bool answersHead) noexcept
        : head_{head}, bytesLeft_{maxBytes}, answersHead_{answersHead} {}

    /// Makes 101 a final status, and not an error.
    void allowUpgrade() noexcept { allowsUpgrade_ = true; }

    /// Removes each whole head from the start of `bytes`, until it is `done`. The next call must offer what is left
    /// again, and more.
    [[nodiscard]] Result<void> take(std::string_view& bytes);
    /// Whether anything has come but blank lines.
    [[nodiscard]] bool hasBegun() const noexcept { return hasBegun_; }
    [[nodiscard]] bool done() const noexcept { return head_.status != 0; }

private:
    /// Some servers end a body with a line break that its length does not count.
    void skipBlankLines(std::string_view& bytes) noexcept;
    /// The length of the first head, or zero while it is incomplete.
    [[nodiscard]] Result<std::size_t> findEnd(std::string_view bytes) noexcept;
    [[nodiscard]] Result<void> parse(std::string_view text);

    ReplyHead& head_;
    std::size_t bytesLeft_;
    bool answersHead_;
    bool allowsUpgrade_ = false;
    bool hasBegun_ = false;
    std::size_t lineStart_ = 0; ///< The offset of the first line that is not complete yet.
    std::size_t scanned_ = 0;   ///< From `lineStart_` up to this offset, there is no line feed.
};

} // namespace pinwheel::detail
