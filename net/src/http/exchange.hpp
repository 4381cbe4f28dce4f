#pragma once

#include "http/body_buffer.hpp"
#include "http/body_source.hpp"
#include "http/responder.hpp"
#include "http/response_sink.hpp"

#include <pinwheel/net/http_router.hpp>

#include <cstdint>

namespace pinwheel::detail {

/// One request and its response, apart from the protocol that carries them.
///
/// Routes and handlers should work alike over any version of HTTP, and in a test with no socket. So a protocol does
/// only three things: it fills in `head`, offers the body as a BodySource, and takes the response as a ResponseSink.
/// All that lies between is `dispatch`: the body's limits, routing, the handler, and the server's own answers.
///
/// After `reset` it serves another request with the same memory, so a steady server allocates none.
class Exchange : NonCopyable {
public:
    /// What became of the response.
    enum class Outcome : std::uint8_t {
        Answered, ///< It is whole, and the request was read to its end.
        Refused,  ///< It is whole, but some of the request may be unread.
        CutShort, ///< The handler failed in the middle of the body. What the sink has taken can still be delivered.
        Broken,   ///< The source or the sink has lost the client.
    };

    /// `budget` must outlive the exchange.
    Exchange(std::size_t maxBodyBytes, BodyBudget& budget) noexcept : body_{maxBodyBytes, budget} {}

    [[nodiscard]] RequestHead& head() noexcept { return request_.head_; }
    [[nodiscard]] const HttpRequest& request() const noexcept { return request_; }

    /// Reads the body, runs the handler that `routes` has for the head, and completes the response. A handler's
    /// exception is reported and gives 500, except that `Cancelled` passes through. Waits.
    [[nodiscard]] Outcome dispatch(const HttpRouter& routes, BodySource& source, ResponseSink& sink);
    /// In place of `dispatch`, answers a request whose head the protocol has refused. If the head's method is known to
    /// be HEAD, the answer has no body. Waits.
    [[nodiscard]] Outcome refuse(Refusal refusal, ResponseSink& sink);

    /// Forgets the request, and gives its body back to the budget.
    void reset() noexcept;
    /// The memory that `reset` keeps for heads.
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return request_.head_.retainedBytes() + responder_.retainedBytes();
    }

private:
    void route(const HttpRouter& routes);
    void answerWithoutRoute(const HttpRouter& routes);
    void runHandler(const HttpHandler& handler);

    HttpRequest request_;
    BodyBuffer body_;
    Responder responder_;
};

} // namespace pinwheel::detail
