#pragma once

#include "http/refusal.hpp"
#include "http/response_sink.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/http_response.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace pinwheel::detail {

/// A handler may call an HttpResponse in any order, and may stop half way, but a ResponseSink needs one well-formed
/// response. This is the state between the two: it holds the head until the body begins, refuses calls that come too
/// late, and decides whether there is a body. Its memory is reused from one response to the next.
class Responder : NonCopyable {
public:
    enum class Stage : std::uint8_t {
        NotBegun,  ///< The sink has been given nothing, so the response can still be replaced.
        Streaming, ///< A body of unknown length is under way.
        Complete,
        CutShort, ///< The handler failed in the middle of the body. The sink is sound.
        /// A call to the sink failed or was cancelled. Either can lose bytes, and a handler can catch `Cancelled`. So
        /// this stage is set before each call that gives the sink bytes, and left only when the call has succeeded.
        Broken,
    };

    [[nodiscard]] static const Responder& of(const HttpResponse& response) noexcept { return response.responder_; }

    /// Starts the response to a request with that method.
    void start(ResponseSink& sink, std::string_view method) noexcept;
    [[nodiscard]] HttpResponse& response() noexcept { return response_; }

    /// Sends a line of text in place of whatever the handler meant to send. Part of a body cannot be taken back, so a
    /// response that has begun is cut short instead. Waits.
    void fail(int status, std::string_view reason);
    /// As `fail`, for a request that never reached a handler.
    void refuse(Refusal refusal);
    /// Completes what the handler has left open. Waits.
    void finish();

    [[nodiscard]] Stage stage() const noexcept { return stage_; }
    /// Whether the handler has begun to stream a body that this response must not have.
    [[nodiscard]] bool hasDeclinedBody() const noexcept { return stage_ == Stage::Streaming && !hasBody(); }
    /// The memory that is kept for the next response.
    [[nodiscard]] std::size_t retainedBytes() const noexcept { return headers_.capacity(); }

private:
    friend HttpResponse;

    void clearHead() noexcept;
    /// Throws `std::logic_error` that names `call`.
    void requireStage(Stage stage, const char* call) const;
    [[nodiscard]] bool statusAllowsBody() const noexcept { return status_ != 204 && status_ != 205 && status_ != 304; }
    [[nodiscard]] bool hasBody() const noexcept { return statusAllowsBody() && !answersHead_; }
    /// With no length, the body is streamed.
    [[nodiscard]] ResponseHead makeHead(std::optional<std::size_t> length, std::string_view contentType) const noexcept;

    // These record a failure in the stage.
    [[nodiscard]] Result<void> sendWhole(std::string_view body, std::string_view contentType);
    void beginStream();
    [[nodiscard]] Result<void> writePiece(std::string_view piece);
    void endStream();

    HttpResponse response_{*this};
    ResponseSink* sink_ = nullptr;
    std::string headers_; ///< As in ResponseHead.
    int status_ = 200;
    Stage stage_ = Stage::NotBegun;
    bool hasContentType_ = false;
    bool hasUpgrade_ = false;
    bool answersHead_ = false;
    bool isRefusal_ = false;
    ThreadChecker threadChecker_;
};

} // namespace pinwheel::detail
