#include "http/h2/body_reader.hpp"

#include <pinwheel/core/wait_any.hpp>

namespace pinwheel::detail {

void Http2BodyReader::discard() noexcept {
    state_.isDiscarded = true;
    for (ByteQueue* queue : {&arrived_, &beingRead_}) {
        queue->consume(queue->size());
        queue->releaseIfEmpty();
    }
}

void Http2BodyReader::setTiming(BodyTiming timing) noexcept {
    state_.timeout = timing.timeout.value_or(state_.timeout);
    state_.timesEachSilence = timing.boundsEachSilence;
}

Refusable<std::string_view> Http2BodyReader::nextPiece(std::uint64_t /*room*/, Deadline deadline) {
    const bool needsCredit = !beingRead_.empty() && !state_.hasEnded && link_.isOpen();
    if (needsCredit) link_.session->credit(link_.id, beingRead_.size());
    beingRead_.consume(beingRead_.size());

    if (!isReadable()) {
        const Refusable<> arrived = awaitMore(deadline);
        if (!arrived) return std::unexpected{arrived.error()};
    }
    if (arrived_.empty() && !state_.hasEnded) return clientHasGone;
    arrived_.swap(beingRead_);
    return beingRead_.view();
}

bool Http2BodyReader::isReadable() {
    return noteReadiness(!arrived_.empty() || state_.hasEnded || link_.clientHasGone(), waiters_);
}

Refusable<> Http2BodyReader::awaitMore(Deadline deadline) {
    beingRead_.releaseIfEmpty();
    arrived_.releaseIfEmpty();
    // The client may be waiting for "100 Continue", or for some of the response.
    if (std::exchange(state_.owesContinue, false) && !response_.hasBegun()) link_.session->sendContinue(link_.id);
    response_.publish();

    if (!state_.due) link_.session->widenWindow(link_.id);
    if (!state_.due || state_.timesEachSilence) state_.due = Deadline{state_.timeout};
    const Result<std::size_t> ready = waitAny({*this}, earlierOf(*state_.due, deadline));
    if (!ready) return requestIsLate;
    return {};
}

void Http2BodyReader::onData(std::string_view bytes) {
    if (state_.isDiscarded) return;
    arrived_.append(bytes);
    waiters_.wakeAll();
}

void Http2BodyReader::onRequestEnd() noexcept {
    state_.hasEnded = true;
    waiters_.wakeAll();
}

} // namespace pinwheel::detail
