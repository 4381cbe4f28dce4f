#pragma once

#include "http/transport.hpp"

#include <memory>

namespace pinwheel {
class HttpReply;
}

namespace pinwheel::detail {

/// Middleware may ask about the request's client after the handler has let go of its upgraded stream. So the server
/// shares the transport with that stream, which closes it without destroying it.
struct UpgradedTransport : Transport {
    explicit UpgradedTransport(Transport transport) noexcept : Transport{std::move(transport)} {}

    /// A fiber in the background is ending the connection, and will close it within a bounded time.
    bool isClosing = false;
};

/// A connection that has left HTTP after a 101, as a Stream. It first gives the bytes that HTTP had read too far.
class UpgradedStream {
public:
    UpgradedStream(std::shared_ptr<UpgradedTransport> transport, std::string_view unread)
        : transport_{std::move(transport)} {
        if (!unread.empty()) unread_.append(unread);
    }
    /// For a transport that nothing else needs.
    explicit UpgradedStream(Transport transport, std::string_view unread = {})
        : UpgradedStream{std::make_shared<UpgradedTransport>(std::move(transport)), unread} {}
    UpgradedStream(UpgradedStream&&) noexcept = default;
    UpgradedStream& operator=(UpgradedStream other) noexcept {
        transport_.swap(other.transport_);
        unread_.swap(other.unread_);
        return *this;
    }
    ~UpgradedStream() {
        if (transport_) transport_->close();
    }

    Result<std::size_t> read(std::span<char> buffer, Deadline deadline) {
        if (unread_.empty()) return transport_->read(buffer, deadline);
        return takeUnread(buffer);
    }
    Result<std::optional<std::size_t>> tryRead(std::span<char> buffer) {
        if (unread_.empty()) return transport_->tryRead(buffer);
        noteReady();
        return takeUnread(buffer);
    }
    Result<std::size_t> write(std::string_view bytes, Deadline deadline) { return transport_->write(bytes, deadline); }
    Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) { return transport_->tryWrite(bytes); }
    Result<void> writeAll(std::string_view bytes, Deadline deadline) { return transport_->writeAll(bytes, deadline); }
    Result<void> awaitRequest(Deadline deadline) {
        if (unread_.empty()) return transport_->awaitRequest(deadline);
        return {};
    }
    Result<void> shutdownWrite(Deadline deadline) { return transport_->shutdownWrite(deadline); }
    void close() {
        unread_ = {};
        transport_->close();
    }
    [[nodiscard]] bool isReadable() const {
        if (unread_.empty()) return transport_->isReadable();
        noteReady();
        return true;
    }
    [[nodiscard]] bool draining() const { return transport_->draining(); }

    [[nodiscard]] UpgradedTransport& transport() const noexcept { return *transport_; }

private:
    std::size_t takeUnread(std::span<char> buffer) noexcept {
        const std::size_t count = unread_.view().copy(buffer.data(), buffer.size());
        unread_.consume(count);
        unread_.releaseIfEmpty();
        return count;
    }

    std::shared_ptr<UpgradedTransport> transport_;
    ByteQueue unread_;
};

/// As `HttpReply::takeStream`.
[[nodiscard]] Result<UpgradedStream> takeUpgradedStream(HttpReply& reply);

} // namespace pinwheel::detail
