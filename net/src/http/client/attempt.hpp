#pragma once

#include "http/client/pool/client_connection.hpp"
#include "http/client/reply/reply_head.hpp"
#include "http/client/request_writer.hpp"

namespace pinwheel::detail {

/// One try at a request, on one connection: from its first byte to its reply's head.
///
/// A server may answer before it has read the body, and then read no more. A client that only wrote would wait for
/// ever. So while a long body goes out, a second fiber, the listener, reads. It ends the upload when going on is of no
/// use: at a refusal, at the deadline, or when the server has stopped taking the body after an early success.
class Attempt : NonCopyable {
public:
    /// Fills in `head`.
    Attempt(ClientConnection& connection, const OutgoingRequest& request, ReplyHead& head,
            const HttpClientOptions& options, Deadline deadline) noexcept;

    /// Waits.
    [[nodiscard]] Result<void> run(std::string_view authority, std::string_view target);

    [[nodiscard]] const RequestWriter& writer() const noexcept { return writer_; }
    [[nodiscard]] bool replyHasBegun() const noexcept { return parser_.hasBegun(); }
    /// Whether the reply has no length, and may end only because the upload was cut short.
    [[nodiscard]] bool hasProvokedEnd() const noexcept {
        return hasCutOutput_ && head_.framing != ReplyHead::Framing::Length;
    }

private:
    [[nodiscard]] Result<void> receiveHead(Deadline deadline);
    /// `receiveHead`, within the reply's timeout. The kernel may still hold much of a long body.
    [[nodiscard]] Result<void> awaitReply(bool bodyWasLong);
    /// Gives success too if the listener has ended the upload.
    [[nodiscard]] Result<void> uploadWhileListening();
    /// Returns when the upload should end.
    void listen();
    void listenAfterEarlySuccess();
    [[nodiscard]] Result<void> answerDespite(std::error_code writeError);

    ClientConnection& connection_;
    ReplyHead& head_;
    const HttpClientOptions& options_;
    Deadline deadline_;
    RequestWriter writer_;
    ReplyHeadParser parser_;
    bool hasSeenEndOfReply_ = false; ///< The listener has.
    bool hasCutOutput_ = false;
    std::error_code listenerError_; ///< Why the listener got no head.
};

} // namespace pinwheel::detail
