#include "http/client/attempt.hpp"

#include "http/client/reply/reply_decoder.hpp"
#include "http/client/reply/reply_source.hpp"

#include <pinwheel/core/fiber.hpp>

namespace pinwheel::detail {
namespace {

/// A server that has sent all of a successful reply may still want the body. It does not if it takes none for this
/// long.
constexpr Duration patienceAfterWholeReply = std::chrono::seconds{1};

} // namespace

Attempt::Attempt(ClientConnection& connection, const OutgoingRequest& request, ReplyHead& head,
                 const HttpClientOptions& options, Deadline deadline) noexcept
    : connection_{connection}, head_{head}, options_{options}, deadline_{deadline},
      writer_{connection, request, options.writeTimeout, deadline},
      parser_{head, options.maxHeaderBytes, request.isHead()} {
    if (request.offersUpgrade()) parser_.allowUpgrade();
}

Result<void> Attempt::run(std::string_view authority, std::string_view target) {
    Result<void> written = writer_.writeHead(authority, target);
    const bool bodyIsLong = !writer_.complete();
    if (written && bodyIsLong) written = uploadWhileListening();
    if (writer_.sourceHasFailed()) return written;
    if (listenerError_) return failure(listenerError_);
    if (!written) PINWHEEL_TRY(answerDespite(written.error()));

    PINWHEEL_TRY(awaitReply(bodyIsLong));

    // A server that has accepted the request may wait for the rest of it before it ends its reply.
    const bool replyIsOpen =
        head_.framing != ReplyHead::Framing::NoBody && !hasSeenEndOfReply_ && !connection_.hasFailed();
    hasCutOutput_ = !writer_.complete() && head_.status < 300 && replyIsOpen;
    if (hasCutOutput_) connection_.cutOutput();
    return {};
}

Result<void> Attempt::awaitReply(bool bodyWasLong) {
    for (;;) {
        const std::size_t inTransit = bodyWasLong ? connection_.bytesInTransit() : 0;
        const Result<void> received = receiveHead(earlierOf(deadline_, options_.replyTimeout));
        if (received || received.error() != std::errc::timed_out || hasPassed(deadline_)) return received;
        const bool serverHasTakenMore = !connection_.hasFailed() && connection_.bytesInTransit() < inTransit;
        if (!serverHasTakenMore) return received;
    }
}

Result<void> Attempt::receiveHead(Deadline deadline) {
    while (!parser_.done()) {
        const std::size_t count = PINWHEEL_TRY(connection_.fill(deadline));
        if (count == 0) return failure(Error::EndOfStream);
        std::string_view rest = connection_.buffered();
        PINWHEEL_TRY(parser_.take(rest));
        connection_.consumeUpTo(rest);
    }
    return {};
}

Result<void> Attempt::uploadWhileListening() {
    {
        EnteredScope upload{EnteredScope::Kind::Cancellable, deadline_};
        const Fiber<void> listener = spawn([&] {
            listen();
            upload.cancel();
        });
        try {
            return writer_.writeBody();
        } catch (const Cancelled&) {
            if (!upload.cancelled()) throw;
        }
    }
    throwIfCancelled();
    return {};
}

void Attempt::listen() {
    try {
        const Result<void> received = receiveHead(deadline_);
        if (!received) {
            listenerError_ = received.error();
        } else if (head_.status < 300) {
            listenAfterEarlySuccess();
        }
    } catch (const std::bad_alloc&) {
        listenerError_ = std::make_error_code(std::errc::not_enough_memory);
    }
}

void Attempt::listenAfterEarlySuccess() {
    // This decoder only looks for the body's end. The bytes stay in the buffer, for the reply.
    ReplyDecoder lookAhead{head_, options_.maxHeaderBytes};
    std::size_t bytesSeen = 0;
    while (connection_.buffered().size() < mostReplyBytesHeld) {
        std::string_view unseen = connection_.buffered().substr(bytesSeen);
        if (!lookAhead.skipPieces(unseen)) return;
        bytesSeen = connection_.buffered().size() - unseen.size();
        hasSeenEndOfReply_ = lookAhead.done();

        const Deadline patience = hasSeenEndOfReply_ ? Deadline{patienceAfterWholeReply} : Deadline{};
        const std::uint64_t writtenBefore = writer_.bytesWritten();
        const Result<std::size_t> count = connection_.fill(earlierOf(patience, deadline_));
        const bool serverHasClosed = count == 0U;
        const bool serverIsStalled = !count && !writer_.isInSource() && writer_.bytesWritten() == writtenBefore;
        hasSeenEndOfReply_ |= serverHasClosed;
        if (serverHasClosed || serverIsStalled || connection_.hasFailed() || hasPassed(deadline_)) return;
    }
}

/// A server that refuses a body often closes without reading it, so the answer can lie behind a failed write.
Result<void> Attempt::answerDespite(std::error_code writeError) {
    if (parser_.done()) return {};
    if (writer_.bytesWritten() == 0 || !connection_.hasFailed()) return failure(writeError);
    const Result<void> received = receiveHead(deadline_);
    if (!received) return failure(writeError);
    return {};
}

} // namespace pinwheel::detail
