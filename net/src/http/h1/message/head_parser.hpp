#pragma once

#include "http/h1/message/request_terms.hpp"
#include "http/refusal.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// A head may arrive in any number of pieces, but can be judged only whole. This finds where it ends, within a limit on
/// its size, and then turns it into a RequestHead. It does no I/O. However the bytes are divided between calls, the
/// work is in proportion to their number.
class HeadParser : NonCopyable {
public:
    enum class Progress : std::uint8_t {
        OnlyBlankLines, ///< All the bytes were taken, and no request has begun.
        Partial,
        Complete,
    };

    /// Fills in `head`, with views that last until `reset`.
    HeadParser(std::size_t maxHeaderBytes, RequestHead& head) : maxHeaderBytes_{maxHeaderBytes}, head_{head} {}

    /// Removes blank lines from the start of `bytes`, and then the head if all of it is there. The next call must offer
    /// what is left again, and more. A refused head still has its method, if that is HEAD.
    [[nodiscard]] Refusable<Progress> take(std::string_view& bytes);
    /// Known once the head is complete.
    [[nodiscard]] const RequestTerms& terms() const noexcept { return terms_; }

    /// The bytes of blank lines before the request. More than `maxHeaderBytes` are refused.
    [[nodiscard]] std::size_t blankBytes() const noexcept { return blankBytes_; }
    /// Carries on the count of another parser, which has skipped blank lines before the same request.
    void setBlankBytes(std::size_t count) noexcept { blankBytes_ = count; }

    /// Gets ready for another head. The caller clears the RequestHead.
    void reset() noexcept;
    /// The memory that `reset` keeps.
    [[nodiscard]] std::size_t retainedBytes() const noexcept { return text_.capacity(); }

private:
    [[nodiscard]] Refusable<> takeBlankLines(std::string_view& bytes) noexcept;
    /// The length of the head, or zero while it is incomplete. `bytes` must not be empty.
    [[nodiscard]] Refusable<std::size_t> findEndOfHead(std::string_view bytes);
    [[nodiscard]] Refusable<> parse(std::string_view text);

    std::size_t maxHeaderBytes_;
    RequestHead& head_;
    std::string text_; ///< A copy of the head, since reading the body may move the stream's buffer.
    RequestTerms terms_;
    std::size_t blankBytes_ = 0;
    std::size_t lineStart_ = 0; ///< The offset of the first line that is not complete yet.
    std::size_t scanned_ = 0;   ///< From `lineStart_` up to this offset, there is no line feed.
};

} // namespace pinwheel::detail
