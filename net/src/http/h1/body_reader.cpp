#include "http/h1/body_reader.hpp"

namespace pinwheel::detail {

Refusable<std::string_view> BodyReader::nextPiece(std::size_t room) {
    while (!decoder_.done()) {
        std::string_view rest = stream_.buffered();
        const Refusable<std::string_view> piece = decoder_.takePiece(rest, room);
        stream_.consume(stream_.buffered().size() - rest.size());
        if (!piece || !piece->empty()) return piece;
        if (decoder_.done()) break;

        const Refusable<> received = awaitMore();
        if (!received) return std::unexpected{received.error()};
    }
    return {};
}

Address BodyReader::peerAddress() const noexcept { return peerAddressOf(stream_.inner().fd()); }

Refusable<> BodyReader::awaitMore() {
    if (!limit_) {
        const Refusable<> prepared = prepareToWait();
        if (!prepared) return prepared;
    }
    return receiveMore(stream_, *limit_);
}

Refusable<> BodyReader::prepareToWait() {
    // A write fails only if the client is lost, which the flush then shows too.
    if (expectsContinue_) (void)stream_.writeAll("HTTP/1.1 100 Continue\r\n\r\n");
    // The client may be waiting for that line, or for earlier responses. Its time starts once it has them.
    const Result<void> flushed = stream_.flush();
    if (!flushed) return clientHasGone;
    limit_.emplace(timeout_, stream_.inner().fd());
    return {};
}

} // namespace pinwheel::detail
