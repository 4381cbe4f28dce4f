#pragma once

#include "http/body_source.hpp"
#include "http/h1/arrival_limit.hpp"
#include "http/h1/body_decoder.hpp"
#include "http/h1/request_terms.hpp"
#include "http/h1/transport.hpp"

#include <pinwheel/net/http_server.hpp>

#include <optional>

namespace pinwheel::detail {

/// The BodySource of HTTP/1: it reads one request's body from the connection. Each piece is a view of the stream's
/// buffer. A body that came along with its head needs no "100 Continue", no flush and no timeout, so those are put off
/// until the buffer first runs out.
class BodyReader final : public BodySource, NonCopyable {
public:
    /// With no length, the body is chunked.
    BodyReader(HttpStream& stream, std::optional<std::uint64_t> length, RequestTerms terms,
               const HttpOptions& options) noexcept
        : stream_{stream}, decoder_{length, options.maxHeaderBytes}, timeout_{options.bodyTimeout},
          expectsContinue_{terms.expectsContinue} {}

    [[nodiscard]] Refusable<std::string_view> nextPiece(std::size_t room) override;
    [[nodiscard]] Address peerAddress() const noexcept override;

private:
    [[nodiscard]] Refusable<> awaitMore();
    [[nodiscard]] Refusable<> prepareToWait();

    HttpStream& stream_;
    BodyDecoder decoder_;
    Duration timeout_;
    bool expectsContinue_;
    std::optional<ArrivalLimit> limit_; ///< Empty until `prepareToWait`.
};

} // namespace pinwheel::detail
