#pragma once

#include "http/h1/arrival_limit.hpp"
#include "http/h1/message/body_decoder.hpp"
#include "http/h1/message/request_terms.hpp"
#include "http/request/body_source.hpp"
#include "http/transport.hpp"

#include <pinwheel/net/http_server.hpp>

#include <optional>

namespace pinwheel::detail {

/// The BodySource of HTTP/1: it reads one request's body from the connection. Each piece is a view of the stream's
/// buffer. A body that came along with its head needs no "100 Continue", no flush and no timeout, so those are put off
/// until the buffer first runs out.
///
/// The next request comes after the body, whether or not anybody wants that. So the rest of an unwanted body is skipped
/// if it is short, and otherwise the connection must close.
class BodyReader final : public BodySource, NonCopyable {
public:
    /// With no length, the body is chunked.
    BodyReader(HttpStream& stream, std::optional<std::uint64_t> length, RequestTerms terms,
               const HttpOptions& options) noexcept
        : stream_{stream}, decoder_{length, options.maxHeaderBytes}, timeout_{options.bodyTimeout},
          owesContinue_{terms.expectsContinue} {}

    void setTiming(BodyTiming timing) noexcept override;
    [[nodiscard]] Refusable<std::string_view> nextPiece(std::uint64_t room, Deadline deadline) override;

    [[nodiscard]] bool done() const noexcept { return decoder_.done(); }
    /// False if the rest is known to be long, or if the client has not been asked for it and may never send it.
    [[nodiscard]] bool maySkipRest() const noexcept;
    /// Gives true if the body has ended, within the bounds on bytes and time. Waits.
    [[nodiscard]] bool skipRest();
    /// The response has begun, so it is too late for "100 Continue".
    void withholdContinue() noexcept { owesContinue_ = false; }

private:
    static constexpr std::uint64_t mostBytesSkipped = std::uint64_t{256} * 1024;
    static constexpr Duration longestSkip = std::chrono::seconds{2};

    [[nodiscard]] Refusable<> awaitMore(Deadline deadline);
    /// Sends what is gathered, but only until there is input.
    [[nodiscard]] Refusable<> flushUntilInput(Deadline deadline);

    HttpStream& stream_;
    BodyDecoder decoder_;
    Duration timeout_;
    bool timesEachSilence_ = false;
    bool owesContinue_;
    std::optional<ArrivalLimit> limit_; ///< Empty until the first wait.
};

} // namespace pinwheel::detail
