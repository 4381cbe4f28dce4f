#include "http/request/request_body.hpp"

#include <stdexcept>

namespace pinwheel::detail {

void RequestBody::clear() noexcept {
    kept_.clear();
    unread_ = {};
    state_ = State::Untouched;
    failure_.reset();
}

Refusable<> RequestBody::check() noexcept {
    if (state_ == State::Failed) return failForGood(*failure_);
    if (state_ == State::Untouched && length_ > room_) return failForGood(bodyTooLarge.error());
    return {};
}

Refusable<> RequestBody::readAll(Deadline deadline) {
    if (length_ == 0U) state_ = State::Kept;
    if (state_ == State::Kept) return {};
    if (state_ == State::Failed) return failForGood(*failure_);
    if (state_ != State::Untouched)
        throw std::logic_error{"the whole body is wanted, but HttpRequest::read has taken a part of it"};

    // A cancellation loses what has been read so far, and middleware can catch one.
    (void)failForGood(requestIsLate.error());
    const Refusable<> received = kept_.readAll(*source_, length_, room_, deadline);
    if (!received) return failForGood(received.error());
    state_ = State::Kept;
    failure_.reset();
    unread_ = kept_.view();
    return {};
}

Refusable<std::size_t> RequestBody::read(std::span<char> buffer, Deadline deadline) {
    maybeYieldBefore("HttpRequest::read", Cost::Memory);
    const Refusable<> checked = check();
    if (!checked) return std::unexpected{checked.error()};

    const bool sourceMayHaveMore = state_ == State::Untouched || state_ == State::Streaming;
    if (unread_.empty() && sourceMayHaveMore && !buffer.empty()) {
        const Refusable<> fetched = fetchPiece(deadline);
        if (!fetched) return std::unexpected{fetched.error()};
    }
    const std::size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    return count;
}

Refusable<> RequestBody::fetchPiece(Deadline deadline) {
    const Refusable<std::string_view> piece = source_->nextPiece(room_, deadline);
    if (piece == requestIsLate) { // nothing is lost, so the handler may try again
        failure_ = piece.error();
        failureIsNew_ = true;
        return requestIsLate;
    }
    if (!piece) return failForGood(piece.error());
    if (piece->size() > room_) return failForGood(bodyTooLarge.error());

    failure_.reset();
    room_ -= piece->size();
    unread_ = *piece;
    state_ = piece->empty() ? State::Ended : State::Streaming;
    return {};
}

std::unexpected<Refusal> RequestBody::failForGood(Refusal refusal) noexcept {
    state_ = State::Failed;
    failure_ = refusal;
    failureIsNew_ = true;
    return std::unexpected{refusal};
}

std::error_code errorOf(Refusal refusal) noexcept {
    if (refusal == clientHasGone.error()) return Error::EndOfStream;
    if (refusal == requestIsLate.error()) return std::make_error_code(std::errc::timed_out);
    if (refusal == bodyTooLarge.error()) return std::make_error_code(std::errc::message_size);
    if (refusal == noRoomForBody.error()) return std::make_error_code(std::errc::no_buffer_space);
    return std::make_error_code(std::errc::bad_message);
}

} // namespace pinwheel::detail
