#include "http/exchange.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

Exchange::Outcome Exchange::dispatch(const HttpRouter& routes, BodySource& source, ResponseSink& sink) {
    if (head().bodyLength != 0U) {
        const Refusable<> received = body_.readAll(source, head().bodyLength);
        if (!received) return refuse(received.error(), sink);
        request_.body_ = body_.view();
    }
    request_.source_ = &source;

    responder_.start(sink, head().method);
    route(routes);
    responder_.finish();

    if (responder_.stage() == Responder::Stage::Complete) return Outcome::Answered;
    return responder_.stage() == Responder::Stage::CutShort ? Outcome::CutShort : Outcome::Broken;
}

Exchange::Outcome Exchange::refuse(Refusal refusal, ResponseSink& sink) {
    if (refusal.status == Refusal::noAnswer) return Outcome::Broken;
    responder_.start(sink, head().method);
    responder_.refuse(refusal);
    return responder_.stage() == Responder::Stage::Complete ? Outcome::Refused : Outcome::Broken;
}

void Exchange::reset() noexcept {
    body_.clear();
    request_.head_.clear();
    request_.params_.clear();
    request_.body_ = "";
    request_.source_ = nullptr;
}

void Exchange::route(const HttpRouter& routes) {
    // `OPTIONS *` asks about the server and not about a path, so it gets the empty 200 of a response left untouched.
    if (head().segments.empty()) return;
    const HttpHandler* handler = routes.find(head().method, head().segments, request_.params_);
    if (handler != nullptr) {
        runHandler(*handler);
    } else {
        answerWithoutRoute(routes);
    }
}

void Exchange::answerWithoutRoute(const HttpRouter& routes) {
    const std::string allowed = routes.methodsFor(head().segments);
    if (allowed.empty()) {
        responder_.fail(404, "not found");
        return;
    }
    HttpResponse& response = responder_.response();
    response.setStatus(405).addHeader("Allow", allowed);
    (void)response.send("method not allowed\n"); // the responder's stage records a failure
}

void Exchange::runHandler(const HttpHandler& handler) {
    static constexpr Label label{WorkKind::Fiber, "HTTP handler"};
    try {
        handler(request_, responder_.response());
    } catch (const Cancelled&) {
        throw;
    } catch (...) {
        reportUnhandled(std::current_exception(), label);
        responder_.fail(500, "internal server error");
    }
}

} // namespace pinwheel::detail
