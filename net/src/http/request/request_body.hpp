#pragma once

#include "http/request/body_buffer.hpp"
#include "http/request/body_source.hpp"

#include <optional>
#include <span>
#include <system_error>
#include <utility>

namespace pinwheel::detail {

/// Middleware and the handler may each want a request's body whole, in pieces or not at all, but its source gives it
/// only once. This stands between them. It applies the route's limit, keeps a body that was read whole, and remembers
/// why a read failed, so that the server can give the answer that belongs to the failure.
class RequestBody : NonCopyable {
public:
    /// `budget` must outlive this object.
    explicit RequestBody(BodyBudget& budget) noexcept : kept_{budget} {}

    /// With no length, only the body's end will tell.
    void start(BodySource& source, std::optional<std::uint64_t> length, std::uint64_t maxBytes) noexcept {
        source_ = &source;
        length_ = length;
        room_ = maxBytes;
    }
    /// Forgets the body, and gives its memory back to the budget.
    void clear() noexcept;

    /// Refuses a body that is known to be too large, or that can no longer be read. Never waits.
    [[nodiscard]] Refusable<> check() noexcept;
    /// As `HttpRequest::readAll`. Waits.
    [[nodiscard]] Refusable<> readAll(Deadline deadline);
    /// As `HttpRequest::read`. Waits.
    [[nodiscard]] Refusable<std::size_t> read(std::span<char> buffer, Deadline deadline);

    [[nodiscard]] bool isKept() const noexcept { return state_ == State::Kept; }
    [[nodiscard]] std::string_view whole() const noexcept { return kept_.view(); }
    /// Why the latest read failed, if it did.
    [[nodiscard]] const std::optional<Refusal>& failure() const noexcept { return failure_; }
    /// As `failure`, but gives each only once, so that an answer to it can be replaced for good.
    [[nodiscard]] std::optional<Refusal> takeNewFailure() noexcept {
        return std::exchange(failureIsNew_, false) ? failure_ : std::nullopt;
    }

private:
    enum class State : std::uint8_t {
        Untouched,
        Streaming, ///< Some pieces have come from the source.
        Ended,     ///< All of them have.
        Kept,      ///< It was read whole.
        Failed,    ///< For good.
    };

    [[nodiscard]] Refusable<> fetchPiece(Deadline deadline);
    [[nodiscard]] std::unexpected<Refusal> failForGood(Refusal refusal) noexcept;

    BodyBuffer kept_;
    BodySource* source_ = nullptr;
    std::optional<std::uint64_t> length_;
    std::uint64_t room_ = 0;  ///< How much more the source may give.
    std::string_view unread_; ///< What `read` has yet to give of the latest piece, or of the kept body.
    State state_ = State::Untouched;
    std::optional<Refusal> failure_;
    bool failureIsNew_ = false;
};

/// The error that a handler gets for a body that is refused.
[[nodiscard]] std::error_code errorOf(Refusal refusal) noexcept;

} // namespace pinwheel::detail
