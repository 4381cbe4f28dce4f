#include "http/client/reply/connection_reply.hpp"

namespace pinwheel::detail {

ConnectionReply::~ConnectionReply() {
    // A short body has often come already, and then dropping it saves the connection.
    while (!piece_.empty()) consume(piece_.size());
}

void ConnectionReply::beginBody(std::size_t maxHeaderBytes, bool requestAllowsReuse) noexcept {
    if (head.isUpgrade()) return;
    decoder_.emplace(head, maxHeaderBytes);
    mayReuse_ = requestAllowsReuse && head.keepAlive;
    decodeBuffered();
}

Result<std::optional<std::string_view>> ConnectionReply::peek() {
    while (needsInput()) {
        const Result<std::optional<std::size_t>> count = lease_.connection()->tryFill();
        if (count && !*count) return std::nullopt;
        noteFill(count ? Result<std::size_t>{**count} : failure(count.error()));
    }
    noteReady();
    if (error_) return failure(error_);
    if (piece_.empty() && !endIsTrusted_) return httpFailure(HttpError::UploadCutShort);
    return piece_;
}

void ConnectionReply::consume(std::size_t count) noexcept {
    piece_.remove_prefix(count);
    if (needsInput()) decodeBuffered();
}

Result<void> ConnectionReply::awaitMore(Deadline deadline) {
    const Result<std::size_t> count = lease_.connection()->fill(deadline);
    if (!count && !lease_.connection()->hasFailed()) return failure(count.error());
    noteFill(count);
    return {};
}

std::size_t ConnectionReply::mostBytesArrived() const noexcept {
    const ClientConnection* connection = lease_.connection();
    return connection != nullptr ? piece_.size() + connection->mostBytesArrived() : 0;
}

Result<UpgradedStream> ConnectionReply::takeStream() {
    if (lease_.connection() == nullptr) return failure(Error::Closed);
    UpgradedStream stream = lease_.connection()->handOver();
    lease_.end();
    return stream;
}

void ConnectionReply::noteFill(const Result<std::size_t>& count) noexcept {
    if (!count) {
        fail(count.error());
    } else if (*count != 0) {
        decodeBuffered();
    } else if (const Result<void> whole = decoder_->noteEndOfInput()) {
        lease_.end();
    } else {
        fail(whole.error());
    }
}

void ConnectionReply::decodeBuffered() noexcept {
    ClientConnection& connection = *lease_.connection();
    std::string_view rest = connection.buffered();
    const Result<std::string_view> piece = decoder_->takePiece(rest);
    if (!piece) {
        fail(piece.error());
        return;
    }
    connection.consumeUpTo(rest);
    piece_ = *piece;
    if (!piece_.empty() || !decoder_->done()) return;
    if (mayReuse_) {
        lease_.recycle();
    } else {
        lease_.end();
    }
}

void ConnectionReply::fail(std::error_code error) noexcept {
    error_ = error;
    lease_.end();
}

} // namespace pinwheel::detail
