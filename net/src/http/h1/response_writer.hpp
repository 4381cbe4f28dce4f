#pragma once

#include "http/h1/body_reader.hpp"
#include "http/h1/connection_peer.hpp"
#include "http/h1/message/response_head_text.hpp"
#include "http/response/response_sink.hpp"
#include "http/transport.hpp"

#include <cstdint>
#include <string>

namespace pinwheel::detail {

/// The ResponseSink of HTTP/1: it frames one response onto the connection, and decides whether another may follow.
///
/// A client can tell that a body with a length, or in chunks, was cut short. But HTTP/1.0 has no chunks, so a streamed
/// body ends with the connection, and an orderly close would make any part of it look whole. So if such a body is left
/// unfinished for any reason, a cancellation included, the destructor resets the connection.
class ResponseWriter final : public ResponseSink, NonCopyable {
public:
    /// The head is composed in `headText`, whose memory the caller keeps for the next response. `requestBody` is null
    /// for a request whose head was refused.
    ResponseWriter(HttpStream& stream, ConnectionPeer& peer, std::string& headText, ResponseTerms terms,
                   BodyReader* requestBody = nullptr) noexcept
        : stream_{stream}, peer_{peer}, headText_{headText}, requestBody_{requestBody}, terms_{terms} {}
    ~ResponseWriter() {
        if (closeWouldHideTruncation()) resetClient();
    }

    void setHead(const ResponseHead& head) override;
    [[nodiscard]] Result<void> begin() override;
    [[nodiscard]] Result<void> write(std::string_view piece) override;
    [[nodiscard]] Result<std::size_t> writeFile(const File& file, std::uint64_t offset, std::uint64_t length) override;
    void setTrailers(std::string_view trailers) noexcept override { trailers_ = trailers; }
    [[nodiscard]] Result<void> end() override;
    [[nodiscard]] Result<void> flush() override;
    void abort() noexcept override;
    void setWriteTimeout(Duration timeout) noexcept override { stream_.setWriteTimeout(timeout); }
    void closeConnection() noexcept override { terms_.keepAlive = false; }
    [[nodiscard]] bool canHandOver() const noexcept override { return requestBody_->done(); }
    [[nodiscard]] Result<UpgradedStream> handOver() override;

    /// Whether the connection can take another request after a whole response.
    [[nodiscard]] bool keepAlive() const noexcept { return terms_.keepAlive; }
    /// Whether a body is unfinished that only the close of the connection would end.
    [[nodiscard]] bool closeWouldHideTruncation() const noexcept { return framing_ == Framing::UntilClose; }

private:
    /// How the client will know where the body that is under way ends.
    enum class Framing : std::uint8_t {
        None, ///< The head has told it, or no body is under way.
        Chunks,
        UntilClose,
    };

    [[nodiscard]] bool mayKeepAlive(const ResponseHead& head) const noexcept;
    [[nodiscard]] Result<void> writeChunk(std::string_view data);
    [[nodiscard]] Result<void> writeLastChunk();
    [[nodiscard]] Result<void> writeData(std::string_view data);
    void resetClient() noexcept;

    HttpStream& stream_;
    ConnectionPeer& peer_;
    std::string& headText_;
    BodyReader* requestBody_;
    ResponseTerms terms_;
    Framing framing_ = Framing::None;
    std::string_view trailers_;
};

} // namespace pinwheel::detail
