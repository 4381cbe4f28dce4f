#include "http/h1/response_writer.hpp"

#include "http/syntax.hpp"
#include "socket/send_cached.hpp"

#include <pinwheel/net/detail/socket/socket.hpp>

#include <fmt/format.h>

#include <array>

namespace pinwheel::detail {

void ResponseWriter::setHead(const ResponseHead& head) {
    if (head.hasTrailers && head.hasBody && terms_.isHttp11 && !head.isStreamed) [[unlikely]] {
        ResponseHead chunked = head; // only chunks can have trailers
        chunked.contentLength.reset();
        chunked.isStreamed = true;
        setHead(chunked);
        return;
    }
    framing_ = Framing::None;
    if (head.isStreamed && head.hasBody) framing_ = terms_.isHttp11 ? Framing::Chunks : Framing::UntilClose;
    if (!mayKeepAlive(head)) terms_.keepAlive = false;
    composeResponseHead(headText_, head, terms_);
}

bool ResponseWriter::mayKeepAlive(const ResponseHead& head) const noexcept {
    // After a refusal, nothing tells where the next request would begin.
    if (framing_ == Framing::UntilClose || head.isRefusal) return false;
    if (!requestBody_->done()) return !stream_.draining() && requestBody_->maySkipRest();
    // A drain ends the connection once all the requests that have come are served.
    return !stream_.draining() || !stream_.buffered().empty();
}

Result<void> ResponseWriter::begin() {
    if (requestBody_ != nullptr) requestBody_->withholdContinue();
    return stream_.writeAll(headText_);
}

Result<void> ResponseWriter::write(std::string_view piece) {
    if (framing_ == Framing::Chunks) return writeChunk(piece);
    return writeData(piece);
}

Result<std::size_t> ResponseWriter::writeFile(const File& file, std::uint64_t offset, std::uint64_t length) {
    // A chunk's size goes out before it, when nobody knows yet how much of the range the cache has.
    if (framing_ == Framing::Chunks || stream_.inner().tls() != nullptr) return 0;
    // A short range costs less to copy, since it then shares a system call and a packet with what is around it.
    if (length < ByteQueue::blockSize) return 0;
    PINWHEEL_TRY(stream_.flush());
    return sendCached(stream_.inner().tcp(), file, offset, length, stream_.writeTimeout());
}

Result<void> ResponseWriter::end() {
    if (framing_ == Framing::Chunks) PINWHEEL_TRY(writeLastChunk());
    if (framing_ == Framing::UntilClose) {
        // The close tells the client that the body is whole, which is true only once the kernel has all of it.
        PINWHEEL_TRY(stream_.flush());
        PINWHEEL_TRY(stream_.shutdownWrite(stream_.writeTimeout()));
    }
    framing_ = Framing::None;
    return {};
}

Result<void> ResponseWriter::flush() { return stream_.flush(); }

void ResponseWriter::abort() noexcept {
    if (closeWouldHideTruncation()) {
        resetClient();
        return;
    }
    // Earlier responses are whole, and must not be lost. If they need a wait, the connection ends after the handler.
    try {
        const Result<bool> flushed = stream_.tryFlush();
        if (flushed.value_or(false)) (void)stream_.inner().tcp().shutdownWrite(); // a lost client needs no telling
    } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): as if the flush needed a wait
    }
}

Result<UpgradedStream> ResponseWriter::handOver() {
    UpgradedStream upgraded{peer_.shareForUpgrade(), stream_.buffered()};
    stream_.consume(stream_.buffered().size());
    StreamAccess::releaseEmptyBuffers(stream_); // the handler may run for days
    return upgraded;
}

Result<void> ResponseWriter::writeLastChunk() {
    PINWHEEL_TRY(stream_.writeAll("0\r\n"));
    if (!trailers_.empty()) PINWHEEL_TRY(stream_.writeAll(trailers_));
    return stream_.writeAll(crlf);
}

Result<void> ResponseWriter::writeChunk(std::string_view data) {
    std::array<char, 18> sizeLine{}; // sixteen hexadecimal digits, and the line's end
    const char* const lineEnd = fmt::format_to(sizeLine.data(), "{:x}\r\n", data.size());
    PINWHEEL_TRY(stream_.writeAll({sizeLine.data(), lineEnd}));
    PINWHEEL_TRY(writeData(data));
    return stream_.writeAll(crlf);
}

/// Gathering pays only where it saves system calls. So data that would fill the buffer goes past it, with no copy.
Result<void> ResponseWriter::writeData(std::string_view data) {
    if (data.size() < ByteQueue::blockSize) return stream_.writeAll(data);
    PINWHEEL_TRY(stream_.flush());
    while (!data.empty()) {
        const std::size_t count = PINWHEEL_TRY(stream_.inner().write(data, stream_.writeTimeout()));
        data.remove_prefix(count);
    }
    return {};
}

void ResponseWriter::resetClient() noexcept {
    // A Unix socket cannot be reset, and there is no other way to tell its client.
    (void)resetConnection(stream_.inner().fd());
}

} // namespace pinwheel::detail
