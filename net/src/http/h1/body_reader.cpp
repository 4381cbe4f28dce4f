#include "http/h1/body_reader.hpp"

namespace pinwheel::detail {

void BodyReader::setTiming(BodyTiming timing) noexcept {
    timeout_ = timing.timeout.value_or(timeout_);
    timesEachSilence_ = timing.boundsEachSilence;
}

Refusable<std::string_view> BodyReader::nextPiece(std::uint64_t room, Deadline deadline) {
    while (!decoder_.done()) {
        std::string_view rest = stream_.buffered();
        const Refusable<std::string_view> piece = decoder_.takePiece(rest, room);
        stream_.consume(stream_.buffered().size() - rest.size());
        if (!piece || !piece->empty()) return piece;
        if (decoder_.done()) break;

        const Refusable<> received = awaitMore(deadline);
        if (!received) return std::unexpected{received.error()};
    }
    return {};
}

bool BodyReader::maySkipRest() const noexcept {
    const bool clientMayBeWaiting = owesContinue_ && stream_.buffered().empty();
    return !clientMayBeWaiting && decoder_.leastBytesLeft() <= mostBytesSkipped;
}

bool BodyReader::skipRest() {
    // A trickle must not hold the connection for ever, so the timeout is for all the rest.
    timesEachSilence_ = false;
    limit_.reset();
    std::uint64_t room = mostBytesSkipped;
    while (!done()) {
        const Refusable<std::string_view> piece = nextPiece(room, {});
        if (!piece) return false;
        room -= piece->size();
    }
    return true;
}

Refusable<> BodyReader::awaitMore(Deadline deadline) {
    if (owesContinue_) {
        owesContinue_ = false;
        // A write fails only if the client is lost, which the flush then shows too.
        (void)stream_.writeAll("HTTP/1.1 100 Continue\r\n\r\n");
    }
    // The client may be waiting for that line, or for some response. Its time starts once it has them.
    const Result<void> flushed = stream_.flush(deadline);
    if (!flushed) return now() >= deadline.when() ? requestIsLate : clientHasGone;
    if (!limit_ || timesEachSilence_) limit_.emplace(timeout_, stream_.inner().fd());
    return receiveMore(stream_, *limit_, deadline);
}

} // namespace pinwheel::detail
