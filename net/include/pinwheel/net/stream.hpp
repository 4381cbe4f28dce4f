#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <array>
#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace pinwheel {

/// What TcpStream, TlsStream and BufferedStream have in common; TcpStream describes the calls, of which those with a
/// deadline may wait. Each allows one reader and one writer at the same time.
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
/// lose our last reply. So this half-closes, and discards input until its end or the deadline. Waits; the stream's
/// reactor only.
template <Stream S>
void closeGracefully(S& stream, Deadline deadline = std::chrono::seconds{2}) {
    if (stream.shutdownWrite(deadline)) {
        const auto discarded = std::make_unique_for_overwrite<std::array<char, 16384>>();
        while (now() < deadline.when() && stream.read(*discarded, deadline).value_or(0) != 0) {
        }
    }
    stream.close();
}

namespace detail {

/// Makes `writeAll` out of `write`, and keeps its rule: after a failure or a cancellation, no more writes.
class WholeWrites {
public:
    [[nodiscard]] bool failed() const noexcept { return failed_; }

    /// Runs `writeEverything`, unless another fiber is doing so, whose bytes would interleave.
    template <std::invocable F>
    [[nodiscard]] Result<void> guard(F writeEverything) {
        if (underWay_) return failure(std::errc::operation_in_progress);
        struct Attempt {
            WholeWrites& writes;
            bool finished = false;
            ~Attempt() {
                writes.underWay_ = false;
                writes.failed_ |= !finished;
            }
        } attempt{*this};
        underWay_ = true;
        const Result<void> written = writeEverything();
        attempt.finished = written.has_value();
        return written;
    }

    /// `write(bytes)` writes at least one byte, and gives the count.
    template <std::invocable<std::string_view> Write>
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Write write) {
        return guard([&]() -> Result<void> {
            do {
                const Result<std::size_t> count = write(bytes);
                if (!count) return failure(count.error());
                bytes.remove_prefix(*count);
            } while (!bytes.empty());
            return {};
        });
    }

private:
    bool underWay_ = false;
    bool failed_ = false;
};

} // namespace detail
} // namespace pinwheel
