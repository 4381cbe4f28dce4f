#include "http/h1/body_reader.hpp"

#include <pinwheel/core/wait_any.hpp>

#include <algorithm>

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
    // The route's timeout is for bodies that it wants. This one must not hold the connection, or a drain, for long.
    timeout_ = std::min(timeout_, longestSkip);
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
    // The client may be waiting for that line, or for some response.
    if (timesEachSilence_) {
        limit_.emplace(timeout_, stream_.inner());
        const Refusable<> flushed = flushUntilInput(earlierOf(limit_->deadline(), deadline));
        if (!flushed) return flushed;
    } else if (!limit_) {
        const Result<void> flushed = stream_.flush(deadline);
        if (!flushed) return hasPassed(deadline) ? requestIsLate : clientHasGone;
        limit_.emplace(timeout_, stream_.inner()); // its time starts once it has them
    }
    return receiveMore(stream_, *limit_, deadline);
}

/// A handler that streams may answer while it reads, and a client may send all of its body before it reads. Then each
/// would wait for the other, if a read waited for the flush.
Refusable<> BodyReader::flushUntilInput(Deadline deadline) {
    struct Flush {
        HttpStream& stream;
        /// A failure counts as done, and is left for the read to report.
        [[nodiscard]] bool isReadable() const { return stream.tryFlush().value_or(true); }
    };
    const Flush flush{stream_};
    if (flush.isReadable()) return {};
    if (!waitAny({flush, stream_.inner()}, deadline)) return requestIsLate;
    return {};
}

} // namespace pinwheel::detail
