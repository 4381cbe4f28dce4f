#pragma once

#include "http/client/outgoing_request.hpp"
#include "http/client/pool/client_connection.hpp"

#include <cstdint>

namespace pinwheel::detail {

/// Writes one request to one connection, and keeps count of how far it has got, which decides whether a retry is safe.
class RequestWriter : NonCopyable {
public:
    /// `timeout` is how long the server may take nothing.
    RequestWriter(ClientConnection& connection, const OutgoingRequest& request, Duration timeout,
                  Deadline deadline) noexcept
        : connection_{connection}, request_{request}, timeout_{timeout}, deadline_{deadline} {}

    /// Writes the head, and with it a body that is short and in memory. Waits.
    [[nodiscard]] Result<void> writeHead(std::string_view authority, std::string_view target);
    /// Writes the rest, if the request is not `complete`. Waits.
    [[nodiscard]] Result<void> writeBody();

    [[nodiscard]] bool complete() const noexcept { return isComplete_; }
    [[nodiscard]] std::uint64_t bytesWritten() const noexcept { return bytesWritten_; }
    [[nodiscard]] bool hasTouchedSource() const noexcept { return hasTouchedSource_; }
    /// Whether it waits for the source, and not for the server.
    [[nodiscard]] bool isInSource() const noexcept { return isInSource_; }
    /// Whether an error was the source's, and not the connection's.
    [[nodiscard]] bool sourceHasFailed() const noexcept { return sourceHasFailed_; }

private:
    [[nodiscard]] Result<void> writeFromSource(const HttpBodySource& source);
    [[nodiscard]] Result<void> writeAll(std::string_view bytes);

    ClientConnection& connection_;
    const OutgoingRequest& request_;
    Duration timeout_;
    Deadline deadline_;
    std::uint64_t bytesWritten_ = 0;
    bool isComplete_ = false;
    bool hasTouchedSource_ = false;
    bool isInSource_ = false;
    bool sourceHasFailed_ = false;
};

} // namespace pinwheel::detail
