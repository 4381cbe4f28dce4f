#include "http/exchange.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/log.hpp>
#include <pinwheel/net/detail/server/server_link.hpp>

namespace pinwheel {

void HttpNext::operator()() const {
    exchange_->responder_.markHeaders();
    exchange_->runLayer(layer_);
}

namespace detail {

Exchange::Outcome Exchange::dispatch(const HttpRouter& routes, Peer& peer, BodySource& source, ResponseSink& sink) {
    request_.peer_ = &peer;
    responder_.start(sink);
    if (const RouteTree* tree = RouteTree::of(routes))
        tree->find(head().method, {head().segments}, match_, request_.params_);
    setCurrentActivity(activity());

    static constexpr RouteOptions optionsOfNoRoute;
    const RouteOptions& options = match_.route != nullptr ? match_.route->options : optionsOfNoRoute;
    applyOptions(options, source, sink);
    if (options.group) {
        runIn(*options.group, [&] { answerOrShed(options); });
    } else {
        answerOrShed(options);
    }
    return outcome();
}

Exchange::Outcome Exchange::refuse(Refusal refusal, ResponseSink& sink) {
    responder_.start(sink);
    responder_.refuse(refusal);
    return responder_.stage() == Responder::Stage::Complete ? Outcome::Refused : Outcome::Broken;
}

ActivityId Exchange::activityOfNoRoute() noexcept {
    static const ActivityId noRoute = internActivity(ActivityKind::Handler, "no route");
    return noRoute;
}

void Exchange::reset() noexcept {
    body_.clear();
    match_.clear();
    request_.head_.clear();
    request_.params_.clear();
    request_.peer_ = nullptr;
}

void Exchange::applyOptions(const RouteOptions& options, BodySource& source, ResponseSink& sink) noexcept {
    body_.start(source, head().bodyLength, options.maxBodyBytes.value_or(maxBodyBytes_));
    if (options.streamBody || options.bodyTimeout) source.setTiming({options.bodyTimeout, options.streamBody});
    if (options.writeTimeout) sink.setWriteTimeout(*options.writeTimeout);
}

void Exchange::answerOrShed(const RouteOptions& options) {
    const bool isTooLate = request_.peer_->hasWaitedTooLong(); // an exempt request tells of the queue too
    if (isTooLate && !options.exemptFromShedding) [[unlikely]] {
        shed();
    } else {
        answer();
    }
}

/// Middleware could cost as much as the handler, or read the body, so this answer goes past it.
void Exchange::shed() {
    countShedRequest();
    responder_.fail({503, "the server is overloaded; try again later"});
    responder_.response().setHeader("Retry-After", "1");
    (void)responder_.finish(); // the stage records a failure
}

void Exchange::answer() {
    // Users' objects go while the request is still whole, since their destructors may look at it, or wait.
    struct DestroyUsersObjects {
        Exchange& exchange;
        ~DestroyUsersObjects() {
            exchange.request_.contexts_.clear();
            exchange.responder_.forgetException();
        }
    };
    const DestroyUsersObjects destroyOnExit{*this};
    runLayer(0);
    const Result<void> finished = responder_.finish(); // the stage records a failure
    if (!finished && finished.error() == std::errc::message_size)
        logMessage(LogLevel::Warning, "an HTTP handler gave fewer bytes than setContentLength, so its reply was cut");
}

void Exchange::runLayer(std::size_t layer) {
    static constexpr Label label{WorkKind::Fiber, "HTTP handler"};
    static constexpr Refusal answerToCancelled{503, "the request was cancelled"};
    try {
        if (layer == match_.middleware.size()) {
            runInnermost();
        } else {
            const HttpRouter::Middleware& middleware = *match_.middleware[layer];
            middleware(request_, responder_.response(), HttpNext{*this, layer + 1});
        }
        answerFailedRead();
        // A handler may notice its cancellation, and return in the middle of its body.
        if (responder_.stage() == Responder::Stage::Streaming && isCancelled()) responder_.fail(answerToCancelled);
    } catch (const Cancelled&) {
        // Middleware can catch this, as `withTimeout` does, and what was left half done must not then pass for whole.
        responder_.fail(answerToCancelled);
        throw;
    } catch (...) {
        reportUnhandled(std::current_exception(), label);
        responder_.setException(std::current_exception());
        responder_.fail(body_.takeNewFailure().value_or(Refusal{500, "internal server error"}));
    }
}

void Exchange::runInnermost() {
    if (match_.route == nullptr) {
        answerWithoutRoute();
        return;
    }
    const Route& route = *match_.route;
    const Refusable<> admitted = route.options.streamBody ? body_.check() : body_.readAll({});
    if (!admitted) {
        responder_.fail(admitted.error());
    } else if (route.options.cancelOnDisconnect) {
        runUntilDisconnected(route.handler);
    } else {
        route.handler(request_, responder_.response());
    }
}

void Exchange::runUntilDisconnected(const HttpHandler& handler) {
    {
        DisconnectScope scope{*request_.peer_, responder_.disconnectScope()};
        try {
            handler(request_, responder_.response());
            if (!scope.wasCancelled()) return;
        } catch (const Cancelled&) {
            if (!scope.wasCancelled()) throw;
        }
    }
    responder_.fail(clientHasGone.error());
    throwIfCancelled();
}

void Exchange::answerWithoutRoute() {
    // `OPTIONS *` asks about the server and not about a path, so it gets the empty 200 of a response left untouched.
    if (head().segments.empty()) return;
    if (match_.allowedMethods.empty()) {
        responder_.fail({404, "not found"});
        return;
    }
    responder_.fail({405, "method not allowed"});
    if (responder_.stage() == Responder::Stage::NotBegun)
        responder_.response().setHeader("Allow", match_.allowedMethods);
}

/// A handler that gives up on a body must not seem to have succeeded, whether or not it looks at its errors.
void Exchange::answerFailedRead() noexcept {
    const std::optional<Refusal> refusal = body_.takeNewFailure();
    if (!refusal) return;
    const bool hasChosenAnError = responder_.stage() == Responder::Stage::NotBegun && responder_.status() >= 400;
    if (!hasChosenAnError) responder_.fail(*refusal);
}

Exchange::Outcome Exchange::outcome() const noexcept {
    if (responder_.stage() == Responder::Stage::Complete) return body_.failure() ? Outcome::Refused : Outcome::Answered;
    return responder_.stage() == Responder::Stage::Broken ? Outcome::Broken : Outcome::CutShort;
}

} // namespace detail
} // namespace pinwheel
