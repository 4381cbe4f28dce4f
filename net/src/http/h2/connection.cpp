#include "http/h2/connection.hpp"

#include "http/h2/lingering.hpp"
#include "http/h2/serve.hpp"

#include <pinwheel/core/wait_any.hpp>

namespace pinwheel::detail {
namespace {

/// Frames that have been produced cannot be overtaken or taken back, so not many are.
constexpr std::size_t mostOutputAhead = std::size_t{48} * 1024;

bool isOver(const std::optional<Deadline>& due) noexcept { return due && hasPassed(*due); }

} // namespace

Parking serveHttp2(HttpService& service, Transport transport, std::string_view unread) {
    Http2Connection connection{service, std::move(transport), std::make_unique<Http2Session>(service.options), {}};
    connection.receive(unread);
    return connection.run();
}

Parking serveHttp2(HttpService& service, ParkedHttp& parked) {
    std::unique_ptr<Http2Session> session{static_cast<Http2Session*>(parked.protocol.release())};
    return Http2Connection{service, std::move(parked.transport), std::move(session), parked.idle}.run();
}

Http2Connection::Http2Connection(HttpService& service, Transport transport, std::unique_ptr<Http2Session> session,
                                 IdleState idle)
    : options_{service.options}, transport_{std::move(transport)}, session_{std::move(session)}, idle_{idle},
      streams_{service, transport_, *session_} {}

Parking Http2Connection::run() {
    for (;;) {
        maybeYieldBefore("an HTTP/2 connection", Cost::SystemCall);
        transfer();
        if (hasEnded()) break;
        if (isIdle()) {
            Parking parking = awaitInput();
            if (!parking.connection) continue;
            static_cast<ParkedHttp&>(*parking.connection).protocol = std::move(session_);
            return parking;
        }
        awaitWork();
    }
    close();
    return {};
}

// ---- Moving bytes

void Http2Connection::transfer() {
    const bool beginsDrain = link_.draining() && !std::exchange(hasSeenDrain_, true);
    if (beginsDrain) transport_.readiness().askKernelAgain(input); // a request that has arrived is still served
    if (takesInput()) readSome();
    if (beginsDrain) beginDrain();
    streams_.startHandlers();
    writeSome();
    if (streams_.takeHasServed()) {
        idle_ = {};
        mayAskToMove_ = true;
    }
}

void Http2Connection::readSome() {
    ByteQueue buffer; // nghttp2 takes all that it is given, so the memory is needed only here
    const std::span<char> room = buffer.room(ByteQueue::blockSize);
    const Result<std::optional<std::size_t>> count = transport_.tryRead(room);
    if (!count) {
        isLost_ = true;
    } else if (*count == 0U) {
        inputHasEnded_ = true;
        streams_.noteEndOfInput();
    } else if (*count) {
        receive({room.data(), **count});
    }
    buffer.releaseIfEmpty();
}

void Http2Connection::writeSome() {
    if (isLost_) return;
    isLost_ = !session_->produce(output_, mostOutputAhead);
    while (!output_.empty() && !isLost_) {
        const Result<std::optional<std::size_t>> count = transport_.tryWrite(output_.view());
        if (count && !*count) return;
        isLost_ = !count;
        if (count) output_.consume(**count);
        writeDue_.reset();
    }
    if (!session_->mayHaveFrames()) output_.releaseIfEmpty();
}

/// A request that is on its way is ignored after GOAWAY, and its client must repeat it. That is avoided, for the price
/// of a round trip, where HTTP/1 would wait for it too: under a grace, and for a connection's first.
void Http2Connection::beginDrain() noexcept {
    if (session_->isGoingAway()) return;
    if (!link_.givesGrace() && session_->hasBegun()) {
        session_->goAway();
        return;
    }
    constexpr std::chrono::seconds longestRoundTrip{1};
    session_->announceGoAway();
    goAwayDue_ = Deadline{longestRoundTrip};
}

bool Http2Connection::hasEnded() const noexcept {
    if (isLost_) return true;
    if (!output_.empty()) return false;
    return session_->hasEnded() || (inputHasEnded_ && !streams_.mayHaveMoreToSend() && !session_->mayHaveFrames());
}

// ---- Waiting

bool Http2Connection::isIdle() const noexcept {
    return streams_.empty() && output_.empty() && session_->hasBegun() && !session_->mayHaveFrames() && !hasSeenDrain_;
}

Parking Http2Connection::awaitInput() {
    if (std::exchange(mayAskToMove_, false)) {
        const std::optional<unsigned> destination = link_.suggestedShard();
        if (destination && mayPark(transport_)) return {ParkedHttp::tryMake(transport_, idle_), destination};
    }
    headDue_.reset();
    IdleEnd end = awaitInputOrPark(transport_, idle_, options_.idleTimeout);
    if (!end.hasInput && !end.parked && !link_.draining()) session_->terminate(NGHTTP2_NO_ERROR);
    return {std::move(end.parked)};
}

bool Http2Connection::isReadable() {
    if (!output_.empty() && transport_.readiness().isWritable()) return true;
    if (session_->mayHaveFrames() && output_.size() < mostOutputAhead) return true;
    noteWouldBlock(session_->waiters());
    if (streams_.hasServed()) return true;
    if (takesInput() && transport_.isReadable()) return true;
    return !hasSeenDrain_ && link_.pollDrain();
}

void Http2Connection::awaitWork() {
    const Result<std::size_t> ready = waitAny({*this}, updateDeadlines());
    // What has arrived may complete a head, or begin a request. But no input excuses the client from reading.
    if (!ready && isOver(requestDue())) session_->terminate(NGHTTP2_NO_ERROR);
    if (isOver(writeDue_)) {
        // Epoll reports room only once there is a good deal of it, so a slow client may have made some unreported.
        transport_.readiness().askKernelAgain(output);
        writeSome();
        if (isOver(writeDue_)) isLost_ = true;
    }
    if (isOver(goAwayDue_)) {
        goAwayDue_.reset();
        session_->goAway();
    }
}

/// Starts the time limits that have come to apply, ends the others, and gives the earliest.
Deadline Http2Connection::updateDeadlines() noexcept {
    if (!output_.empty() && !writeDue_) writeDue_ = Deadline{streams_.longestWriteTimeout()};
    if (session_->isTerminating()) return writeDue_.value_or(Deadline{});

    const bool awaitsHead = streams_.incompleteHead() != 0 || !session_->hasBegun();
    if (!awaitsHead || timedHead_ != streams_.incompleteHead()) headDue_.reset();
    if (awaitsHead && !headDue_) headDue_ = Deadline{options_.headerTimeout};
    timedHead_ = streams_.incompleteHead();

    const bool isAtWork = streams_.isAtWork() || !output_.empty();
    if (isAtWork) idle_.until.reset();
    if (!isAtWork && !idle_.until) idle_.until = Deadline{options_.idleTimeout};

    Deadline earliest = streams_.enforceDeadlines();
    for (const std::optional<Deadline>& due : {writeDue_, goAwayDue_, requestDue()})
        earliest = earlierOf(earliest, due.value_or(Deadline{}));
    return earliest;
}

void Http2Connection::close() {
    streams_.closeAll();
    if (isLost_ || inputHasEnded_) {
        transport_.close();
    } else if (session_->hasFailed()) {
        closeGracefully(transport_);
    } else {
        closeOnceDelivered(transport_, options_.writeTimeout);
    }
    streams_.awaitHandlers();
}

} // namespace pinwheel::detail
