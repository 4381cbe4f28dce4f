#pragma once

/// @file
/// A Stream of any type, and `HttpResponse::upgrade`, which gives one. `<pinwheel/net.hpp>` leaves this header out,
/// since a program may have the name already.

#include <pinwheel/net/detail/socket/erased_stream.hpp>
#include <pinwheel/net/http_response.hpp>

#include <memory>

namespace pinwheel {

/// Owns a Stream whose type is known only at run time, such as a connection that may or may not have TLS.
///
/// Each call is that of the stream inside, and TcpStream describes it. One reader and one writer may use it at the same
/// time. Since it may be TLS, a write that would block or times out must be repeated with the same bytes. Calls that
/// take a deadline wait; the others never do. Its reactor's thread only.
///
///     AnyStream raw = PINWHEEL_TRY(response.upgrade("my-protocol"));
///     PINWHEEL_TRY(raw.writeAll("hello\n", 2s));
class AnyStream {
public:
    /// A closed stream, as after a move.
    AnyStream() = default;
    /// Takes over `stream`.
    template <typename S>
        requires(!std::same_as<S, AnyStream>) && Stream<S>
    explicit AnyStream(S stream) : stream_{std::make_unique<detail::StreamHolder<S>>(std::move(stream))} {}

    /// Reads at least one byte; 0 is the end of the stream, or an empty buffer.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {}) {
        return stream_ ? stream_->read(buffer, deadline) : failure(Error::Closed);
    }
    /// As `read`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryRead(std::span<char> buffer) {
        return stream_ ? stream_->tryRead(buffer) : failure(Error::Closed);
    }
    /// Writes at least one byte of what there is, and gives the count.
    [[nodiscard]] Result<std::size_t> write(std::string_view bytes, Deadline deadline = {}) {
        return stream_ ? stream_->write(bytes, deadline) : failure(Error::Closed);
    }
    /// As `write`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) {
        return stream_ ? stream_->tryWrite(bytes) : failure(Error::Closed);
    }
    /// Writes everything. After a failure or a cancellation, later writes give `std::errc::broken_pipe`.
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Deadline deadline = {}) {
        return stream_ ? stream_->writeAll(bytes, deadline) : failure(Error::Closed);
    }
    /// Returns once a read would not wait, or gives `Error::Stopped` if the stream's server drains.
    [[nodiscard]] Result<void> awaitRequest(Deadline deadline = {}) {
        return stream_ ? stream_->awaitRequest(deadline) : failure(Error::Closed);
    }
    /// Tells the peer that nothing more will come. Reading goes on.
    Result<void> shutdownWrite(Deadline deadline = {}) {
        return stream_ ? stream_->shutdownWrite(deadline) : failure(Error::Closed);
    }
    /// Ends the waits of other fibers with `Error::Closed`.
    void close() {
        if (stream_) stream_->close();
    }

    /// Whether a read would not wait.
    [[nodiscard]] bool isReadable() const {
        if (stream_) return stream_->isReadable();
        detail::noteReady();
        return true;
    }
    /// Whether this is a server's connection, and that server drains.
    [[nodiscard]] bool draining() const { return stream_ && stream_->draining(); }

private:
    std::unique_ptr<detail::ErasedStream> stream_;
};

/// @cond
namespace detail {
[[nodiscard]] Result<AnyStream> upgradeToAnyStream(HttpResponse& response, std::string_view protocol);
}

inline auto HttpResponse::upgrade(std::string_view protocol) { return detail::upgradeToAnyStream(*this, protocol); }
/// @endcond

} // namespace pinwheel
