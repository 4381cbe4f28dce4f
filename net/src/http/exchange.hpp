#pragma once

#include "http/peer.hpp"
#include "http/request/body_source.hpp"
#include "http/request/request_body.hpp"
#include "http/response/responder.hpp"
#include "http/response/response_sink.hpp"
#include "http/routing/route_tree.hpp"

#include <pinwheel/net/http_router.hpp>

#include <cstdint>

namespace pinwheel::detail {

/// One request and its response, apart from the protocol that carries them.
///
/// Routes and handlers should work alike over any version of HTTP, and in a test with no socket. So a protocol only
/// fills in `head`, and gives the client as a Peer, the body as a BodySource, and a ResponseSink for the response. All
/// that lies between is `dispatch`: routing, middleware, the body's limits, the handler, and the server's own answers.
///
/// After `reset` it serves another request with the same memory, so a steady server allocates none.
class Exchange : NonCopyable {
public:
    /// What became of the response.
    enum class Outcome : std::uint8_t {
        Answered, ///< It is whole. The source may have some of the body left.
        Refused,  ///< It is whole, but the request cannot be read to its end.
        CutShort, ///< The handler failed or gave up before its end. What the sink has taken can still be delivered.
        Broken,   ///< The source or the sink has lost the client.
    };

    /// `budget` must outlive the exchange.
    Exchange(std::size_t maxBodyBytes, BodyBudget& budget) noexcept : maxBodyBytes_{maxBodyBytes}, body_{budget} {
        request_.body_ = &body_;
    }

    [[nodiscard]] RequestHead& head() noexcept { return request_.head_; }

    /// Runs the middleware and the handler that `routes` has for the head, and completes the response. An exception of
    /// theirs is reported and gives 500, except that `Cancelled` passes through. Waits.
    [[nodiscard]] Outcome dispatch(const HttpRouter& routes, Peer& peer, BodySource& source, ResponseSink& sink);
    /// In place of `dispatch`, answers a request whose head the protocol has refused. If the head's method is known to
    /// be HEAD, the answer has no body. Waits.
    [[nodiscard]] Outcome refuse(Refusal refusal, ResponseSink& sink);

    /// The route's, which `dispatch` leaves as the fiber's. All requests without a route share one.
    [[nodiscard]] ActivityId activity() const noexcept {
        return match_.route != nullptr ? match_.route->activity() : activityOfNoRoute();
    }
    [[nodiscard]] int status() const noexcept { return responder_.status(); }
    /// Once `dispatch` has returned or thrown.
    [[nodiscard]] Outcome outcome() const noexcept;

    /// Forgets the request, and gives its body back to the budget.
    void reset() noexcept;
    /// The memory that `reset` keeps for heads.
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return request_.head_.retainedBytes() + responder_.retainedBytes();
    }

private:
    friend HttpNext;

    [[nodiscard]] static ActivityId activityOfNoRoute() noexcept;
    void applyOptions(const RouteOptions& options, BodySource& source, ResponseSink& sink) noexcept;
    void answerOrShed(const RouteOptions& options);
    void shed();
    void answer();
    /// Runs the middleware with that index, or after the last the handler. Throws only `Cancelled`.
    void runLayer(std::size_t layer);
    void runInnermost();
    void runUntilDisconnected(const HttpHandler& handler);
    void answerWithoutRoute();
    void answerFailedRead() noexcept;

    std::size_t maxBodyBytes_;
    HttpRequest request_;
    RouteMatch match_;
    RequestBody body_;
    Responder responder_{request_.head_, body_};
};

} // namespace pinwheel::detail
