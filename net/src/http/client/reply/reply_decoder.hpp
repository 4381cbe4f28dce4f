#pragma once

#include "http/client/errors.hpp"
#include "http/client/reply/reply_head.hpp"
#include "http/h1/message/body_decoder.hpp"

namespace pinwheel::detail {

/// Takes a reply's body out of its framing, with no I/O and no copy. Unlike a request's, it may end with the
/// connection.
class ReplyDecoder {
public:
    ReplyDecoder(const ReplyHead& head, std::size_t maxHeaderBytes) noexcept
        : decoder_{lengthOf(head), maxHeaderBytes}, awaitsClose_{head.framing == ReplyHead::Framing::UntilClose} {}

    /// As `BodyDecoder::takePiece`.
    [[nodiscard]] Result<std::string_view> takePiece(std::string_view& bytes) noexcept {
        if (awaitsClose_) return std::exchange(bytes, {});
        const Refusable<std::string_view> piece = decoder_.takePiece(bytes, UINT64_MAX);
        if (piece) return *piece;
        return httpFailure(piece.error().status == 431 ? HttpError::ReplyHeadTooLarge : HttpError::MalformedReply);
    }
    /// Takes all the pieces that `bytes` has, and drops them.
    [[nodiscard]] Result<void> skipPieces(std::string_view& bytes) noexcept {
        for (;;) {
            const std::string_view piece = PINWHEEL_TRY(takePiece(bytes));
            if (piece.empty()) return {};
        }
    }
    /// The server has closed the connection in good order, and all the pieces have been taken.
    [[nodiscard]] Result<void> noteEndOfInput() noexcept {
        awaitsClose_ = false;
        if (!done()) return failure(Error::EndOfStream);
        return {};
    }

    [[nodiscard]] bool done() const noexcept { return !awaitsClose_ && decoder_.done(); }

private:
    [[nodiscard]] static std::optional<std::uint64_t> lengthOf(const ReplyHead& head) noexcept {
        if (head.framing == ReplyHead::Framing::Chunks) return std::nullopt;
        return head.framing == ReplyHead::Framing::Length ? *head.contentLength : 0;
    }

    BodyDecoder decoder_;
    bool awaitsClose_;
};

} // namespace pinwheel::detail
