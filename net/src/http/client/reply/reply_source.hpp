#pragma once

#include "http/client/reply/reply_head.hpp"
#include "http/upgraded_stream.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/http_reply.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// Nobody can read a reply until the call that gives it has returned. So one that comes sooner, as during an upload, is
/// held up to this size.
inline constexpr std::size_t mostReplyBytesHeld = std::size_t{1024} * 1024;

/// The inside of an HttpReply: its head, and where its body comes from, which is a connection or `callRoutes`.
class ReplySource : NonCopyable {
public:
    virtual ~ReplySource() = default;
    [[nodiscard]] static ReplySource& of(HttpReply& reply) noexcept { return *reply.source_; }

    /// The next bytes of the body, which are empty at its end, or nothing for "would block". They stay where they
    /// are until they are consumed. After an error, it gives that again. It answers as a source does, and never waits.
    [[nodiscard]] virtual Result<std::optional<std::string_view>> peek() = 0;
    /// Drops the first of the bytes that `peek` gave.
    virtual void consume(std::size_t count) noexcept = 0;
    /// After "would block": returns when `peek` is worth trying again. Only a timeout is an error here. Waits.
    [[nodiscard]] virtual Result<void> awaitMore(Deadline deadline) = 0;
    /// No less than what `peek` could give from now on with no further input.
    [[nodiscard]] virtual std::size_t mostBytesArrived() const noexcept = 0;
    /// After 101.
    [[nodiscard]] virtual Result<UpgradedStream> takeStream() { return failure(Error::Closed); }

    ReplyHead head;
    std::string redirectedTo;
    bool uploadIsComplete = true;
    std::size_t bytesLent = 0; ///< What `readPiece` last gave. The next call consumes them.
    bool hasBeenRead = false;  ///< So what is left may be less than `Content-Length`.
    /// Why `readAll` lost some of the body. What is left must not pass for all of it.
    std::error_code loss;
};

} // namespace pinwheel::detail
