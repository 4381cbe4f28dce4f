#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/socket/byte_queue.hpp>
#include <pinwheel/net/detail/socket/delimiter_search.hpp>
#include <pinwheel/net/detail/socket/flush_lock.hpp>
#include <pinwheel/net/detail/socket/output_buffer.hpp>
#include <pinwheel/net/stream.hpp>

#include <algorithm>
#include <new>
#include <string>

namespace pinwheel {
namespace detail {
struct StreamAccess;
} // namespace detail

/// When a BufferedStream sends, and how long it keeps trying. A plain value.
struct BufferOptions {
    /// Flushes before a read waits. Turn it off where one fiber reads while another writes, or the reader can be held
    /// up by a peer that is not reading.
    bool autoFlush = true;
    /// How long sending may make no progress, whatever the deadline of the call.
    Duration writeTimeout = Duration::max();
};

/// Lets a protocol read whole lines and frames, and lets pipelined replies share a system call.
///
/// Writes are gathered, up to 32 KiB, and go out on `flush` or before a read waits. Closing the stream, destroying it
/// or assigning to it sends only what needs no wait. A read that fails has taken nothing. Calls that take a deadline
/// wait; the others never do. Its reactor's thread only.
///
///     Result<void> echoLines(TcpStream tcp) {
///         BufferedStream stream{std::move(tcp)};
///         for (;;) {
///             const std::string_view line = PINWHEEL_TRY(stream.readUntil("\n", 1024));
///             PINWHEEL_TRY(stream.writeAll(line));
///             PINWHEEL_TRY(stream.writeAll("\n"));
///         }
///     }
template <Stream S>
class BufferedStream {
public:
    /// Takes over `stream`. The buffers take memory only once they are used.
    explicit BufferedStream(S stream, const BufferOptions& options = {}) noexcept
        : stream_{std::move(stream)}, options_{options} {}
    /// Takes the other's buffered input and output along with its stream.
    BufferedStream(BufferedStream&&) noexcept = default;
    /// First sends what it can of this stream's output, and closes it.
    BufferedStream& operator=(BufferedStream&& other) noexcept {
        if (this == &other) return *this;
        flushBeforeClosing();
        stream_ = std::move(other.stream_);
        options_ = other.options_;
        input_ = std::move(other.input_);
        search_ = std::move(other.search_);
        output_ = std::move(other.output_);
        flushLock_ = std::move(other.flushLock_);
        writes_ = other.writes_;
        return *this;
    }
    ~BufferedStream() { flushBeforeClosing(); }

    /// What has been received and not yet consumed. It stays valid until the next call that reads or awaits.
    [[nodiscard]] std::string_view buffered() const noexcept { return input_.view(); }
    /// Drops the first `count` bytes of `buffered`, or all of them if there are fewer.
    void consume(std::size_t count) noexcept {
        input_.consume(std::min(count, input_.size()));
        search_.consume(count);
    }
    /// Adds at least one byte to `buffered`, and gives the count; 0 is the end of the stream.
    [[nodiscard]] Result<std::size_t> fill(Deadline deadline = {}) {
        const Result<void> flushed = flushBeforeWaiting(deadline);
        if (!flushed) return failure(flushed.error());
        const Result<std::size_t> count = stream_.read(input_.room(leastRead), deadline);
        input_.commit(count.value_or(0));
        return count;
    }

    /// Reads at least one byte, from `buffered` if that has any; 0 is the end of the stream, or an empty buffer.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {}) {
        detail::maybeYieldBefore("BufferedStream::read", detail::Cost::Memory);
        if (input_.empty() && !buffer.empty()) PINWHEEL_TRY(fill(deadline));
        return take(buffer);
    }
    /// As `read`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryRead(std::span<char> buffer) {
        if (!input_.empty()) {
            detail::noteReady();
            return take(buffer);
        }
        // A peer that has gone may have left something to read, so a failure to send is left for the read to report.
        if (options_.autoFlush) (void)tryFlush();
        return stream_.tryRead(buffer);
    }
    /// Fills all of the buffer. Gives `Error::EndOfStream` if the stream ends first.
    [[nodiscard]] Result<void> readExactly(std::span<char> buffer, Deadline deadline = {}) {
        detail::maybeYieldBefore("BufferedStream::readExactly", detail::Cost::Memory);
        while (input_.size() < buffer.size()) PINWHEEL_TRY(fillOrFail(deadline));
        take(buffer);
        return {};
    }
    /// Takes all up to and including the delimiter, and gives what came before it, valid as `buffered` is. Gives
    /// `std::errc::message_size` if that is more than `limit` bytes, and `Error::EndOfStream` if the stream ends first.
    [[nodiscard]] Result<std::string_view> readUntil(std::string_view delimiter, std::size_t limit,
                                                     Deadline deadline = {}) {
        detail::maybeYieldBefore("BufferedStream::readUntil", detail::Cost::Memory);
        for (;;) {
            const std::string_view held = buffered();
            const std::size_t found = search_.find(held, delimiter);
            const std::size_t leastLength = found != std::string_view::npos ? found : search_.searched();
            if (leastLength > limit) return failure(std::errc::message_size);
            if (found != std::string_view::npos) {
                consume(found + delimiter.size());
                return held.substr(0, found);
            }
            PINWHEEL_TRY(fillOrFail(deadline));
        }
    }
    /// Returns at once if input is buffered, even during a drain. Otherwise it gives up its empty buffers, so that an
    /// idle connection holds none, and does as `TcpStream::awaitRequest` does.
    [[nodiscard]] Result<void> awaitRequest(Deadline deadline = {}) {
        detail::requireFiber("BufferedStream::awaitRequest");
        if (!input_.empty()) return {};
        const Result<void> flushed = flushBeforeWaiting(deadline);
        if (!flushed) return flushed;
        releaseEmptyBuffers();
        return stream_.awaitRequest(deadline);
    }

    /// Gathers as many of the bytes as fit, and gives the count. Flushes first if none would.
    [[nodiscard]] Result<std::size_t> write(std::string_view bytes, Deadline deadline = {}) {
        detail::requireFiber("BufferedStream::write");
        if (writes_.failed()) return failure(std::errc::broken_pipe);
        if (output_.full()) PINWHEEL_TRY(flush(deadline));
        return output_.gather(bytes);
    }
    /// As `write`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) {
        if (writes_.failed()) return failure(std::errc::broken_pipe);
        if (output_.full()) {
            PINWHEEL_TRY(tryFlush());
            if (output_.full()) return std::nullopt;
        }
        detail::noteReady();
        return output_.gather(bytes);
    }
    /// Gathers all of the bytes, and flushes whenever the buffer is full. After a failure or a cancellation, later
    /// writes give `std::errc::broken_pipe`.
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Deadline deadline = {}) {
        return writes_.writeAll(bytes, [&](std::string_view rest) { return write(rest, deadline); });
    }

    /// Sends all that is gathered. After a timeout the rest stays, and a later flush goes on with it.
    [[nodiscard]] Result<void> flush(Deadline deadline = {}) {
        constexpr const char* what = "BufferedStream::flush";
        detail::requireFiber(what);
        if (!flushLock_.isHeld() && !output_.empty()) {
            // A yield for fairness must keep no other fiber from flushing or closing, so it comes outside the lock.
            const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
            const Result<bool> flushed = tryFlush();
            if (!flushed) return failure(flushed.error());
            if (*flushed) return {};
        }
        while (flushLock_.isHeld()) PINWHEEL_TRY(flushLock_.waiters().wait(deadline, what));
        const detail::FlushLock::Guard guard{flushLock_};
        while (!output_.empty()) {
            const Deadline limit = detail::earlierOf(deadline, options_.writeTimeout);
            const std::size_t count = PINWHEEL_TRY(stream_.write(output_.nextToSend(), limit));
            output_.consume(count);
        }
        return {};
    }
    /// Sends what needs no wait. Gives true if nothing is left, and false for "would block".
    [[nodiscard]] Result<bool> tryFlush() {
        while (!output_.empty()) {
            if (flushLock_.isHeld()) {
                detail::noteWouldBlock(flushLock_.waiters());
                return false;
            }
            const auto count = stream_.tryWrite(output_.nextToSend());
            if (!count) return failure(count.error());
            if (!*count) return false;
            output_.consume(**count);
        }
        return true;
    }

    /// Changes `BufferOptions::writeTimeout`, from the next wait on.
    void setWriteTimeout(Duration timeout) noexcept { options_.writeTimeout = timeout; }
    /// `BufferOptions::writeTimeout`, as it is now.
    [[nodiscard]] Duration writeTimeout() const noexcept { return options_.writeTimeout; }

    /// Flushes, and then tells the peer that nothing more will come. Reading goes on.
    Result<void> shutdownWrite(Deadline deadline = {}) {
        PINWHEEL_TRY(flush(deadline));
        return stream_.shutdownWrite(deadline);
    }
    /// As `TcpStream::suggestedShard`.
    [[nodiscard]] std::optional<unsigned> suggestedShard() noexcept
        requires requires(S& stream) { stream.suggestedShard(); }
    {
        return stream_.suggestedShard();
    }
    /// As `TcpStream::shouldShed`.
    [[nodiscard]] bool shouldShed() noexcept
        requires requires(S& stream) { stream.shouldShed(); }
    {
        return stream_.shouldShed();
    }
    /// Flushes, then moves the connection as `TcpStream::moveTo` does, along with all that is buffered.
    [[nodiscard]] Result<void> moveTo(unsigned shard, Deadline deadline = {})
        requires requires(S& stream) { stream.moveTo(shard, std::string_view{}); }
    {
        PINWHEEL_TRY(flush(deadline));
        PINWHEEL_TRY(stream_.moveTo(shard, buffered()));
        consume(input_.size());
        return {};
    }
    /// Sends what needs no wait, and ends the waits of other fibers with `Error::Closed`. To lose nothing, flush first.
    void close() {
        flushBeforeClosing();
        stream_.close();
    }

    /// Whether a read would not wait. Does not flush.
    [[nodiscard]] bool isReadable() const {
        if (input_.empty()) return stream_.isReadable();
        detail::noteReady();
        return true;
    }
    /// Whether this is a server's connection, and that server drains.
    [[nodiscard]] bool draining() const noexcept { return stream_.draining(); }
    /// The stream underneath, for its addresses and options. Reading or writing it goes past the buffers.
    [[nodiscard]] S& inner() noexcept { return stream_; }

private:
    friend detail::StreamAccess;

    static constexpr std::size_t leastRead = 4096;

    void releaseEmptyBuffers() noexcept {
        input_.releaseIfEmpty();
        output_.releaseIfEmpty();
    }
    void flushBeforeClosing() noexcept {
        const detail::WaitSet::Pause pause; // a task must not sleep on a stream that is going
        try {
            (void)tryFlush();             // nobody is left to be told of a failure
        } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the output is lost, as if it would block
        }
    }
    [[nodiscard]] Result<void> flushBeforeWaiting(Deadline deadline) {
        if (!options_.autoFlush || flushLock_.isHeld() || output_.empty()) return {};
        const Result<void> flushed = flush(deadline);
        if (!flushed && flushed.error() == std::errc::timed_out) return flushed;
        // A peer that has gone may have left something to read, so other failures are left for the read to report.
        return {};
    }
    /// As `fill`, for a caller to whom the end of the stream is an error.
    [[nodiscard]] Result<void> fillOrFail(Deadline deadline) {
        const std::size_t count = PINWHEEL_TRY(fill(deadline));
        if (count == 0) return failure(Error::EndOfStream);
        return {};
    }
    /// Moves buffered input into `buffer`, and gives the count.
    std::size_t take(std::span<char> buffer) noexcept {
        const std::size_t count = buffered().copy(buffer.data(), buffer.size());
        consume(count);
        return count;
    }

    S stream_;
    BufferOptions options_;
    detail::ByteQueue input_;
    detail::DelimiterSearch search_;
    detail::OutputBuffer output_;
    detail::FlushLock flushLock_;
    detail::WholeWrites writes_;
};

} // namespace pinwheel
