#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/net/detail/socket/discard_input.hpp>
#include <pinwheel/net/detail/socket/whole_writes.hpp>

#include <concepts>
#include <optional>
#include <span>
#include <string_view>

namespace pinwheel {

/// What TcpStream, TlsStream and BufferedStream have in common; TcpStream describes the calls, of which those with a
/// deadline may wait. Each allows one reader and one writer at the same time.
///
///     template <Stream S>
///     Result<void> greet(S& stream) {
///         PINWHEEL_TRY(stream.writeAll("hello\n", 2s));
///         return stream.shutdownWrite(2s);
///     }
template <typename S>
concept Stream =
    std::movable<S> && requires(S& stream, std::span<char> buffer, std::string_view bytes, Deadline deadline) {
        { stream.read(buffer, deadline) } -> std::same_as<Result<std::size_t>>;
        { stream.tryRead(buffer) } -> std::same_as<Result<std::optional<std::size_t>>>;
        { stream.write(bytes, deadline) } -> std::same_as<Result<std::size_t>>;
        { stream.tryWrite(bytes) } -> std::same_as<Result<std::optional<std::size_t>>>;
        { stream.writeAll(bytes, deadline) } -> std::same_as<Result<void>>;
        { stream.awaitRequest(deadline) } -> std::same_as<Result<void>>;
        { stream.shutdownWrite(deadline) } -> std::same_as<Result<void>>;
        { stream.isReadable() } -> std::same_as<bool>;
        { stream.draining() } -> std::same_as<bool>;
        stream.close();
    };

/// Closes a stream whose peer may still be sending. A plain close would then reset the connection, and the peer could
/// lose our last reply. So this call half-closes, and discards input until its end or the deadline. Waits; the stream's
/// reactor only.
template <Stream S>
void closeGracefully(S& stream, Deadline deadline = std::chrono::seconds{2}) {
    const Result<void> halfClosed = stream.shutdownWrite(deadline);
    if (halfClosed) detail::discardInput(stream, deadline);
    stream.close();
}

} // namespace pinwheel
