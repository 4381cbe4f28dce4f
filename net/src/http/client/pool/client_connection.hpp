#pragma once

#include "http/client/client_settings.hpp"
#include "http/client/url.hpp"
#include "http/upgraded_stream.hpp"

#include <memory>
#include <optional>

namespace pinwheel::detail {

/// A connection to a server, and the input that has been received from it and not yet consumed.
class ClientConnection : NonCopyable {
public:
    explicit ClientConnection(Transport transport) noexcept : transport_{std::move(transport)} {}
    /// Looks the host up, connects, and makes any TLS handshake. Waits.
    [[nodiscard]] static Result<std::unique_ptr<ClientConnection>> open(const Origin& origin, ClientSettings& settings,
                                                                        Deadline deadline);

    /// Writes at least one byte, and gives the count. Waits until the timeout or the deadline, whichever comes first.
    [[nodiscard]] Result<std::size_t> write(std::string_view bytes, Duration timeout, Deadline deadline);
    /// Tells the server that no more of the request will come, in a way that it cannot take for the request's end.
    void cutOutput() noexcept { (void)transport_.tcp().shutdownWrite(); }

    /// Its bytes stay where they are until the next fill, even once they are consumed.
    [[nodiscard]] std::string_view buffered() const noexcept { return input_.view(); }
    /// Drops all of `buffered` but its last part, `rest`.
    void consumeUpTo(std::string_view rest) noexcept { input_.consume(input_.size() - rest.size()); }
    /// Adds at least one byte to `buffered`, and gives the count; 0 is the end of the stream. Waits.
    ///
    /// A socket reports its error only once, and then looks as if it had ended in good order, which would make a part
    /// of some bodies look whole. So here, the end of a connection that has failed gives that failure.
    [[nodiscard]] Result<std::size_t> fill(Deadline deadline);
    /// As `fill`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryFill();

    /// No less than what has been received, and not yet consumed.
    [[nodiscard]] std::size_t mostBytesArrived() const noexcept { return input_.size() + transport_.mostBytesUnread(); }
    /// What has been written, and has yet to reach the server.
    [[nodiscard]] std::size_t bytesInTransit() const noexcept { return unacknowledgedBytesOf(transport_.fd()); }
    /// Whether a call has given an error that was not its deadline's.
    [[nodiscard]] bool hasFailed() const noexcept { return error_ != std::error_code{}; }

    /// After 101. This object may then only be destroyed.
    [[nodiscard]] UpgradedStream handOver() { return UpgradedStream{std::move(transport_), buffered()}; }

    // Between requests. A server has nothing to say then, so any input means that it is closing the connection.

    void beginIdle(Deadline until) noexcept;
    void endIdle() noexcept { watcher_.reset(); }
    [[nodiscard]] Deadline idleUntil() const noexcept { return idleUntil_; }
    /// Whether it can take a request, as far as is known without waiting.
    [[nodiscard]] bool isQuiet() noexcept;
    /// Has the next input complete `waiter`, which must outlive the idleness. It must just have been quiet.
    void watch(Waiter& waiter) noexcept;
    /// Whether `watch` was called, and no input has followed.
    [[nodiscard]] bool isWatched() const noexcept { return watcher_ && watcher_->is_linked(); }

private:
    static constexpr std::size_t leastRead = 4096;

    void noteError(std::error_code error, Deadline deadline) noexcept;

    Transport transport_;
    ByteQueue input_;
    std::error_code error_; ///< The first that was not a deadline's.
    Deadline idleUntil_;
    std::optional<Waiter> watcher_; ///< After the transport, whose end would otherwise orphan it.
};

} // namespace pinwheel::detail
