#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/socket/byte_queue.hpp>
#include <pinwheel/net/stream.hpp>

#include <algorithm>
#include <new>
#include <string>

namespace pinwheel {

struct BufferOptions {
    /// Flushes before a read waits. Turn it off where one fiber reads while another writes, or the reader can be held
    /// up by a peer that is not reading.
    bool autoFlush = true;
    /// How long sending may make no progress, whatever the deadline of the call.
    Duration writeTimeout = Duration::max();
};

/// Lets a protocol read whole lines and frames, and lets pipelined replies share a system call.
///
/// Writes are gathered, up to 32 KiB, and go out on `flush` or before a read waits. Closing it, destroying it or
/// assigning to it sends only what needs no wait. In `awaitRequest` it holds no buffer. A read that fails has taken
/// nothing. Calls that take a deadline wait; the others never do. Its reactor's thread only.
template <Stream S>
class BufferedStream {
public:
    explicit BufferedStream(S stream, const BufferOptions& options = {}) noexcept
        : stream_{std::move(stream)}, options_{options} {}
    BufferedStream(BufferedStream&&) noexcept = default;
    BufferedStream& operator=(BufferedStream&& other) noexcept {
        if (this == &other) return *this;
        flushBeforeClosing();
        stream_ = std::move(other.stream_);
        options_ = other.options_;
        input_ = std::move(other.input_);
        search_ = std::move(other.search_);
        gathered_ = std::move(other.gathered_);
        sending_ = std::move(other.sending_);
        nextFlusher_ = std::move(other.nextFlusher_);
        writes_ = other.writes_;
        flushing_ = other.flushing_;
        return *this;
    }
    ~BufferedStream() { flushBeforeClosing(); }

    /// What has been received and not yet consumed. It stays valid until the next call that reads or awaits.
    [[nodiscard]] std::string_view buffered() const noexcept { return input_.view(); }
    void consume(std::size_t count) noexcept {
        input_.consume(std::min(count, input_.size()));
        search_.resumeAt -= std::min(count, search_.resumeAt);
    }
    /// Adds at least one byte to `buffered`, and gives the count; 0 is the end of the stream.
    [[nodiscard]] Result<std::size_t> fill(Deadline deadline = {}) {
        if (const Result<void> flushed = flushBeforeWaiting(deadline); !flushed) return failure(flushed.error());
        const Result<std::size_t> count = stream_.read(input_.room(leastRead), deadline);
        input_.commit(count.value_or(0));
        return count;
    }

    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {}) {
        detail::maybeYieldBefore("BufferedStream::read", detail::Cost::Memory);
        if (input_.empty() && !buffer.empty()) {
            if (const Result<std::size_t> count = fill(deadline); !count) return count;
        }
        return take(buffer);
    }
    [[nodiscard]] Result<std::optional<std::size_t>> tryRead(std::span<char> buffer) {
        if (!input_.empty()) return detail::noteReady(), take(buffer);
        if (options_.autoFlush) (void)tryFlush();
        return stream_.tryRead(buffer);
    }
    /// Fills all of the buffer. Gives `Error::EndOfStream` if the stream ends first.
    [[nodiscard]] Result<void> readExactly(std::span<char> buffer, Deadline deadline = {}) {
        detail::maybeYieldBefore("BufferedStream::readExactly", detail::Cost::Memory);
        while (input_.size() < buffer.size()) {
            if (const Result<void> more = needMore(deadline); !more) return more;
        }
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
            const std::size_t leastLength = found != std::string_view::npos ? found : search_.resumeAt;
            if (leastLength > limit) return failure(std::errc::message_size);
            if (found != std::string_view::npos) {
                consume(found + delimiter.size());
                return held.substr(0, found);
            }
            if (const Result<void> more = needMore(deadline); !more) return failure(more.error());
        }
    }
    [[nodiscard]] Result<void> awaitRequest(Deadline deadline = {}) {
        detail::requireFiber("BufferedStream::awaitRequest");
        if (!input_.empty()) return {};
        if (const Result<void> flushed = flushBeforeWaiting(deadline); !flushed) return flushed;
        for (detail::ByteQueue* queue : {&input_, &gathered_, &sending_}) queue->releaseIfEmpty();
        return stream_.awaitRequest(deadline);
    }

    [[nodiscard]] Result<std::size_t> write(std::string_view bytes, Deadline deadline = {}) {
        detail::requireFiber("BufferedStream::write");
        if (writes_.failed()) return failure(std::errc::broken_pipe);
        if (roomToGather() == 0) {
            if (const Result<void> flushed = flush(deadline); !flushed) return failure(flushed.error());
        }
        return gather(bytes);
    }
    [[nodiscard]] Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) {
        if (writes_.failed()) return failure(std::errc::broken_pipe);
        if (roomToGather() == 0) {
            if (const Result<bool> flushed = tryFlush(); !flushed) return failure(flushed.error());
            if (roomToGather() == 0) return std::nullopt;
        }
        return detail::noteReady(), gather(bytes);
    }
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Deadline deadline = {}) {
        return writes_.writeAll(bytes, [&](std::string_view rest) { return write(rest, deadline); });
    }

    /// Sends all that is gathered. After a timeout the rest stays, and a later flush goes on with it.
    [[nodiscard]] Result<void> flush(Deadline deadline = {}) {
        detail::requireFiber("BufferedStream::flush");
        if (!flushing_ && hasOutput()) {
            // Before it takes the turn, so that a yield for fairness keeps no other fiber from flushing or closing.
            const detail::MaybeYieldAfter fairness{"BufferedStream::flush", detail::Cost::SystemCall};
            const Result<bool> flushed = tryFlush();
            if (!flushed) return failure(flushed.error());
            if (*flushed) return {};
        }
        while (flushing_) { // the reader's automatic flush, and the writer's
            if (!nextFlusher_) nextFlusher_ = std::make_unique<detail::WaitQueue>();
            if (const Result<void> turn = nextFlusher_->wait(deadline, "BufferedStream::flush"); !turn) return turn;
        }
        const Turn turn{*this};
        while (hasOutput()) {
            const Deadline limit = std::min(deadline.when(), Deadline{options_.writeTimeout}.when());
            const Result<std::size_t> count = stream_.write(nextToSend(), limit);
            if (!count) return failure(count.error());
            sending_.consume(*count);
        }
        return {};
    }
    /// False for "would block".
    [[nodiscard]] Result<bool> tryFlush() {
        while (!flushing_ && hasOutput()) {
            const auto count = stream_.tryWrite(nextToSend());
            if (!count) return failure(count.error());
            if (!*count) break;
            sending_.consume(**count);
        }
        return !hasOutput();
    }

    /// Flushes first.
    Result<void> shutdownWrite(Deadline deadline = {}) {
        const Result<void> flushed = flush(deadline);
        return flushed ? stream_.shutdownWrite(deadline) : flushed;
    }
    /// Flushes, then moves the connection as `TcpStream::moveTo` does, along with all that is buffered.
    [[nodiscard]] Result<void> moveTo(unsigned shard, Deadline deadline = {})
        requires requires(S& stream) { stream.moveTo(shard, std::string_view{}); }
    {
        Result<void> result = flush(deadline);
        if (result) result = stream_.moveTo(shard, buffered());
        if (result) consume(input_.size());
        return result;
    }
    void close() {
        flushBeforeClosing();
        stream_.close();
    }

    [[nodiscard]] bool isReadable() const {
        return input_.empty() ? stream_.isReadable() : (detail::noteReady(), true);
    }
    [[nodiscard]] bool draining() const noexcept { return stream_.draining(); }
    [[nodiscard]] S& inner() noexcept { return stream_; }

private:
    static constexpr std::size_t leastRead = 4096;

    /// Remembers how far `readUntil` got, so that no byte is searched twice however often it times out.
    struct Search {
        std::string delimiter;
        std::size_t resumeAt = 0; ///< `delimiter` begins nowhere before this in `buffered`.

        [[nodiscard]] std::size_t find(std::string_view held, std::string_view wanted) {
            const std::size_t from = resumeAt != 0 && wanted == delimiter ? resumeAt : 0;
            const std::size_t found = held.find(wanted, from);
            if (found == std::string_view::npos) {
                delimiter = wanted;
                resumeAt = held.size() - std::min(held.size(), wanted.size() - 1);
            }
            return found;
        }
    };

    struct Turn {
        explicit Turn(BufferedStream& flushed) noexcept : self{flushed} { self.flushing_ = true; }
        ~Turn() {
            self.flushing_ = false;
            if (self.nextFlusher_) self.nextFlusher_->wakeAll();
        }
        BufferedStream& self;
    };

    void flushBeforeClosing() noexcept {
        const detail::WaitSet::Pause pause; // a task must not sleep on a stream that is going
        try {
            (void)tryFlush();
        } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the output is lost, as if it would block
        }
    }
    [[nodiscard]] Result<void> flushBeforeWaiting(Deadline deadline) {
        if (!options_.autoFlush || flushing_ || !hasOutput()) return {};
        const Result<void> flushed = flush(deadline);
        // A peer that has gone may have left something to read, and the read will tell the rest.
        return flushed || flushed.error() == std::errc::timed_out ? flushed : Result<void>{};
    }
    [[nodiscard]] Result<void> needMore(Deadline deadline) {
        const Result<std::size_t> count = fill(deadline);
        if (!count) return failure(count.error());
        return *count != 0 ? Result<void>{} : failure(Error::EndOfStream);
    }
    std::size_t take(std::span<char> buffer) noexcept {
        const std::size_t count = buffered().copy(buffer.data(), buffer.size());
        consume(count);
        return count;
    }

    [[nodiscard]] bool hasOutput() const noexcept { return !sending_.empty() || !gathered_.empty(); }
    [[nodiscard]] std::size_t roomToGather() const noexcept { return detail::ByteQueue::blockSize - gathered_.size(); }
    [[nodiscard]] std::size_t gather(std::string_view bytes) {
        bytes = bytes.substr(0, roomToGather());
        gathered_.append(bytes);
        return bytes.size();
    }
    [[nodiscard]] std::string_view nextToSend() noexcept {
        if (sending_.empty()) sending_.swap(gathered_);
        return sending_.view();
    }

    S stream_;
    BufferOptions options_;
    detail::ByteQueue input_;
    Search search_;
    detail::ByteQueue gathered_;
    detail::ByteQueue sending_; ///< Apart from `gathered_`, so that it stays put while a flush waits.
    std::unique_ptr<detail::WaitQueue> nextFlusher_;
    detail::WholeWrites writes_;
    bool flushing_ = false;
};

} // namespace pinwheel
