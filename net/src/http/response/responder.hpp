#pragma once

#include "http/peer.hpp"
#include "http/refusal.hpp"
#include "http/request/request_body.hpp"
#include "http/response/response_headers.hpp"
#include "http/response/response_sink.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/http/request_head.hpp>
#include <pinwheel/net/http_response.hpp>

#include <cstdint>
#include <exception>
#include <optional>

namespace pinwheel::detail {

/// A handler may call an HttpResponse in any order, and may stop half way, but a ResponseSink needs one well-formed
/// response. This is the state between the two: it holds the head until the body begins, refuses calls that come too
/// late, and decides whether there is a body. Its memory is reused from one response to the next.
///
/// The server's own answers, such as a 404, are only noted until `finish`, so that middleware can still change them.
class Responder : NonCopyable {
public:
    enum class Stage : std::uint8_t {
        NotBegun,  ///< The sink has been given nothing, so the response can still be replaced.
        Streaming, ///< A body is under way, in pieces.
        Complete,
        CutShort, ///< The response will never be whole. The sink is sound.
        /// The client has gone, or a call to the sink failed or was cancelled. Either can lose bytes, and a handler can
        /// catch `Cancelled`. So this stage is set before each call that gives the sink bytes, and left only when the
        /// call has succeeded.
        Broken,
    };

    /// No client sees it. It is what nginx logs, so tools that read access logs know it.
    static constexpr int statusOfClientThatLeft = 499;

    Responder(const RequestHead& requestHead, const RequestBody& requestBody) noexcept
        : requestHead_{requestHead}, requestBody_{requestBody} {}
    [[nodiscard]] static Responder& of(const HttpResponse& response) noexcept { return response.responder_; }

    /// Starts the response to the request that the head now has.
    void start(ResponseSink& sink) noexcept;
    [[nodiscard]] HttpResponse& response() noexcept { return response_; }

    /// The headers so far are those of middleware, and outlast a `fail`.
    void markHeaders() noexcept { headers_.mark(); }
    /// Puts a line of text, which must be a constant, in place of whatever the handler meant to send. Part of a body
    /// cannot be taken back, so a response that has begun is cut short instead. For a client that has gone, nothing
    /// more is sent.
    void fail(Refusal answer) noexcept;
    /// Answers a request whose head was refused. Waits.
    void refuse(Refusal refusal);
    /// Completes what the handler has left open. The stage records a failure too. Waits.
    Result<void> finish();

    /// As `HttpResponse::upgrade`. Waits.
    [[nodiscard]] Result<UpgradedStream> upgrade(std::string_view protocol);
    /// The first step of `upgrade`, which refuses a request that does not offer the protocol.
    [[nodiscard]] Result<void> checkUpgrade(std::string_view protocol);
    /// As `fail`, and gives `error` for the handler to return.
    [[nodiscard]] std::unexpected<std::error_code> refuseUpgrade(Refusal answer, std::errc error) noexcept;
    /// What `refuseUpgrade` has given, if anything.
    [[nodiscard]] std::optional<std::errc> upgradeError() const noexcept { return upgradeError_; }

    /// What `HttpResponse::failure` gives.
    void setException(std::exception_ptr exception) noexcept { exception_ = std::move(exception); }
    void forgetException() noexcept {
        if (exception_) exception_ = nullptr;
    }
    /// What `HttpResponse::finish` dismisses, or null.
    [[nodiscard]] DisconnectScope*& disconnectScope() noexcept { return disconnectScope_; }

    [[nodiscard]] Stage stage() const noexcept { return stage_; }
    [[nodiscard]] bool hasFailed() const noexcept {
        return isAborted_ || stage_ == Stage::CutShort || stage_ == Stage::Broken;
    }
    [[nodiscard]] int status() const noexcept { return status_; }
    [[nodiscard]] const RequestBody& requestBody() const noexcept { return requestBody_; }
    /// Whether the handler has begun to stream a body that this response must not have.
    [[nodiscard]] bool hasDeclinedBody() const noexcept { return stage_ == Stage::Streaming && !hasBody(); }
    /// The memory that is kept for the next response.
    [[nodiscard]] std::size_t retainedBytes() const noexcept { return headers_.retainedBytes() + trailers_.capacity(); }

private:
    friend HttpResponse;

    void clearHead() noexcept;
    /// Throws `std::logic_error` that names `call`.
    void requireStage(Stage stage, const char* call) const;
    /// Throws `std::logic_error` that names `call`, if the body would pass its announced length.
    void requireRoomFor(std::uint64_t count, const char* call) const;
    [[nodiscard]] bool statusAllowsBody() const noexcept { return status_ != 204 && status_ != 205 && status_ != 304; }
    [[nodiscard]] bool hasBody() const noexcept { return statusAllowsBody() && !answersHead_; }
    /// With no length, the body is streamed.
    [[nodiscard]] ResponseHead makeHead(std::optional<std::uint64_t> length,
                                        std::string_view contentType) const noexcept;

    // These record a failure in the stage.
    [[nodiscard]] Result<void> sendWhole(std::string_view body, std::string_view contentType);
    void beginStream(std::string_view contentType);
    /// All that comes before a piece of `count` bytes, for the call named `call`.
    [[nodiscard]] Result<void> prepareForPiece(std::uint64_t count, std::string_view contentType, const char* call);
    [[nodiscard]] Result<void> writePiece(std::string_view piece);
    [[nodiscard]] Result<void> writeFile(const File& file, std::uint64_t offset, std::uint64_t length);
    [[nodiscard]] Result<void> endStream();
    [[nodiscard]] Result<void> endBody();

    HttpResponse response_{*this};
    const RequestHead& requestHead_;
    const RequestBody& requestBody_;
    ResponseSink* sink_ = nullptr;
    ResponseHeaders headers_;
    std::string trailers_;
    std::optional<std::errc> upgradeError_;
    std::optional<std::uint64_t> announcedLength_;
    std::string_view ownAnswer_; ///< The text of the server's own answer, without the line's end. Empty for none.
    std::uint64_t bytesSent_ = 0;
    int status_ = 200;
    Stage stage_ = Stage::NotBegun;
    bool answersHead_ = false;
    bool isRefusal_ = false;
    bool isAborted_ = false; ///< Unlike the stage, it outlasts a write that another fiber has under way.
    std::exception_ptr exception_;
    DisconnectScope* disconnectScope_ = nullptr;
    ThreadChecker threadChecker_;
};

} // namespace pinwheel::detail
