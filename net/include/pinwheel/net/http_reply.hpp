#pragma once

/// @file
/// What an HttpClient gets back. `<pinwheel/net/http_client.hpp>` includes this header.

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/net/any_stream.hpp>
#include <pinwheel/net/http_field.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pinwheel {

namespace detail {
class ReplySource;
}

/// A server's answer: its head, and a body that comes only as fast as it is read.
///
/// The reply holds its connection until the body has been read to its end, which gives the connection back to the pool.
/// Destroying it sooner closes the connection, unless the rest has come already. It may outlive its HttpClient. Unless
/// a call says otherwise it never waits. The shard that sent the request only, and one fiber at a time.
///
///     std::array<char, 16384> buffer;
///     while (const std::size_t count = PINWHEEL_TRY(reply.read(buffer, 30s))) digest.add({buffer.data(), count});
class HttpReply {
public:
    /// @cond
    explicit HttpReply(std::unique_ptr<detail::ReplySource> source) noexcept;
    /// @endcond
    /// The other reply may then only be assigned to or destroyed. Views of its head stay valid.
    HttpReply(HttpReply&& other) noexcept;
    /// Lets go of this reply as the destructor does.
    HttpReply& operator=(HttpReply&& other) noexcept;
    ~HttpReply();

    /// From 200 to 599, or 101 for a request that offered an upgrade. Any other 1xx replies before it were skipped.
    [[nodiscard]] int status() const noexcept;
    /// The first header of that name, in any letter case. The view lasts as long as the reply.
    [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const noexcept;
    /// All the headers, in the order sent. A name that was sent twice is there twice.
    [[nodiscard]] std::span<const HttpField> headers() const noexcept;
    /// What `Content-Length` says, if it is there. In a reply to HEAD, or a 304, no body follows all the same.
    [[nodiscard]] std::optional<std::uint64_t> contentLength() const noexcept;
    /// The URL that the last redirect led to. Empty if none was followed.
    [[nodiscard]] std::string_view redirectedTo() const noexcept;
    /// False if the server answered early, and the rest of the request's body was not sent.
    [[nodiscard]] bool uploadIsComplete() const noexcept;

    /// Reads at least one byte of the body; 0 is its end, or an empty buffer. A body that was cut short never gives 0,
    /// but `Error::EndOfStream` or the connection's error. After a timeout it may be called again. Waits.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {});
    /// As `read`, with no copy: gives the next bytes where they are, and none at the end. They stay valid until the
    /// next call that reads, or asks `isReadable`. Waits.
    [[nodiscard]] Result<std::string_view> readPiece(Deadline deadline = {});
    /// As `read`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryRead(std::span<char> buffer);
    /// Whether a read would not wait.
    [[nodiscard]] bool isReadable() const;
    /// Reads the rest of the body, or gives `HttpError::ReplyTooLarge` if that is more than `limit` bytes. If it fails
    /// after taking some bytes, every later read fails too. Waits.
    [[nodiscard]] Result<std::string> readAll(std::size_t limit, Deadline deadline = {});

    /// After 101, hands over the connection, with the bytes that came after the head. It no longer counts against the
    /// client's limits. Gives `HttpError::UpgradeRefused` after any other status, and `Error::Closed` the second time.
    [[nodiscard]] Result<AnyStream> takeStream();

private:
    friend detail::ReplySource;

    std::unique_ptr<detail::ReplySource> source_;
};

} // namespace pinwheel
