#pragma once

#include "http/transport.hpp"

#include <memory>

namespace pinwheel {
class HttpReply;
}

namespace pinwheel::detail {

/// A connection that has left HTTP after a 101, as a Stream. It first gives the bytes that HTTP had read too far.
///
/// Middleware may ask about the request's client after the handler has let go of this. So the transport is shared, and
/// this object closes it without destroying it.
class UpgradedStream {
public:
    UpgradedStream(std::shared_ptr<Transport> transport, std::string_view unread) : transport_{std::move(transport)} {
        if (!unread.empty()) unread_.append(unread);
    }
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

    [[nodiscard]] Transport& transport() const noexcept { return *transport_; }

private:
    std::size_t takeUnread(std::span<char> buffer) noexcept {
        const std::size_t count = unread_.view().copy(buffer.data(), buffer.size());
        unread_.consume(count);
        unread_.releaseIfEmpty();
        return count;
    }

    std::shared_ptr<Transport> transport_;
    ByteQueue unread_;
};

/// As `HttpReply::takeStream`.
[[nodiscard]] Result<UpgradedStream> takeUpgradedStream(HttpReply& reply);

} // namespace pinwheel::detail
