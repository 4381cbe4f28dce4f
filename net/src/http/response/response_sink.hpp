#pragma once

#include "http/header_rules.hpp"
#include "http/upgraded_stream.hpp"

#include <pinwheel/core/file.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pinwheel::detail {

/// What precedes a response's body. The rules that all versions of HTTP share, such as which statuses have a body, are
/// applied already. The protocol adds only the date and its own framing.
struct ResponseHead {
    int status = 200;
    /// The handler's headers, each as "name: value\r\n". No name has a colon and no value has a line break, so a
    /// protocol that encodes headers in another way can split the text again.
    std::string_view headers = {};
    /// To be sent after `headers`, unless it is empty.
    std::string_view contentType = {};
    /// To be sent if there is one. In an answer to HEAD, it is the length that GET would have had.
    std::optional<std::uint64_t> contentLength = {};
    /// Whether the body's length is unknown until it ends. In an answer to HEAD, whether it would have been.
    bool isStreamed = false;
    /// If not, `write` is never called.
    bool hasBody = false;
    /// Whether `headers` has `Upgrade`.
    bool hasUpgrade = false;
    /// Whether the handler has added a trailer already. It may still add the first one later.
    bool hasTrailers = false;
    /// Whether this answers a request that cannot be read to its end.
    bool isRefusal = false;
};

/// Where one response goes. A protocol implements this to frame the response and send it.
///
/// The calls come in the order `setHead`, `begin`, `write` or `writeFile` for each piece, and `end`; `flush` may come
/// at any time after `begin`. Those that give a Result may wait, and an error means that the client is lost. A response
/// is whole only once `end` has succeeded. Otherwise the protocol must see to it that the client cannot take the
/// response for a whole one.
class ResponseSink {
public:
    /// Encodes the head, whose views last only for this call, and sends nothing. So if this throws, another head can
    /// still take its place. Never waits.
    virtual void setHead(const ResponseHead& head) = 0;
    /// Sends the head.
    [[nodiscard]] virtual Result<void> begin() = 0;
    /// `piece` is never empty.
    [[nodiscard]] virtual Result<void> write(std::string_view piece) = 0;
    /// Sends the start of the range straight from the file, and gives the count. Zero means that the caller must read
    /// the next bytes, and `write` them. `length` is never zero.
    [[nodiscard]] virtual Result<std::size_t> writeFile(const File& file, std::uint64_t offset,
                                                        std::uint64_t length) = 0;
    /// Just before `end`, if there are any: text like `ResponseHead::headers`, which lasts until `end` returns. A
    /// protocol that has no place for them drops them. Never waits.
    virtual void setTrailers(std::string_view /*trailers*/) {}
    [[nodiscard]] virtual Result<void> end() = 0;
    /// Sends what the other calls have only gathered.
    [[nodiscard]] virtual Result<void> flush() = 0;

    /// The response will not be ended, and the client should learn that soon. It may come at any time. Never waits.
    virtual void abort() noexcept = 0;
    /// In place of the server's, for this response. Never waits.
    virtual void setWriteTimeout(Duration timeout) noexcept = 0;
    /// The handler wants no more requests on this connection. It may say so at any time. Never waits.
    virtual void closeConnection() noexcept = 0;

    /// Whether the request has a connection to itself, and has been read to its end. Never waits.
    [[nodiscard]] virtual bool canHandOver() const noexcept { return false; }
    /// In place of `end`, once a 101 has been flushed. Never waits.
    [[nodiscard]] virtual Result<UpgradedStream> handOver() { return failure(std::errc::operation_not_supported); }

protected:
    ~ResponseSink() = default;
};

} // namespace pinwheel::detail
