#include "connection.hpp"

namespace pinwheel::detail {

HttpConnection::HttpConnection(HttpService& service, Transport transport, int fd)
    : service_{service},
      stream_{std::move(transport), {.autoFlush = false, .writeTimeout = service.options.writeTimeout}}, fd_{fd} {}

void HttpConnection::run(bool requestIsDue) {
    constexpr std::size_t mostSpare = 64;
    constexpr std::size_t largestBodyKept = std::size_t{64} * 1024;
    if (!service_.spare) service_.spare = std::make_shared<std::vector<std::unique_ptr<Exchange>>>();
    auto& spare = *service_.spare;

    Next next = Next::KeepOpen;
    for (Deadline idleUntil; next == Next::KeepOpen || next == Next::KeepWaiting; requestIsDue = false) {
        if (stream_.buffered().empty() && !requestIsDue) {
            if (!stream_.flush()) return;
            if (next == Next::KeepOpen || idleUntil.isNever()) idleUntil = service_.options.idleTimeout;
            if (next = awaitRequest(idleUntil); next != Next::KeepOpen) break;
        }
        if (spare.empty()) spare.push_back(std::make_unique<Exchange>());
        std::unique_ptr<Exchange> exchange = std::move(spare.back());
        spare.pop_back();
        next = serveOne(*exchange);
        if (spare.size() < mostSpare && exchange->parser.request().body().size() <= largestBodyKept)
            spare.push_back(std::move(exchange));
    }
    if (next != Next::Abandon && stream_.flush() && next == Next::CloseGracefully) closeGracefully(stream_);
}

HttpConnection::Next HttpConnection::awaitRequest(Deadline deadline) {
    const Result<void> arrived = stream_.awaitRequest(deadline);
    if (arrived || (arrived.error() == Error::Stopped && stream_.isReadable())) return Next::KeepOpen;
    return unsentBytesOf(fd_) != 0 ? Next::CloseGracefully : Next::Close;
}

HttpConnection::Next HttpConnection::serveOne(Exchange& exchange) {
    auto& [parser, writer] = exchange;
    parser.reset(service_.options.maxHeaderBytes, service_.options.maxBodyBytes);
    const Result<void> received = receive(parser);
    if (!received && received.error() == std::errc::no_message) return Next::KeepWaiting; // only blank lines
    if (!received && received.error() != std::errc::timed_out) return Next::Abandon;

    HttpRequest& request = parser.request();
    const bool complete = parser.state() == RequestParser::State::Complete;
    writer.begin(stream_, {request.method() == "HEAD", request.isHttp11(), complete && parser.keepAlive()});
    if (complete) {
        request.fd_ = fd_;
        dispatch(request, writer);
    } else {
        const Refusal refusal = received ? parser.refusal() : Refusal{408, "the request took too long to arrive"};
        writer.fail(refusal.status, refusal.reason);
    }
    writer.finish();

    if (writer.broken()) {
        // To HTTP/1.0 a close is the end of the body, so only a reset, which this causes, shows that it was cut.
        const sockaddr nowhere{AF_UNSPEC, {}};
        if (!request.isHttp11()) (void)connect(fd_, &nowhere, sizeof nowhere);
        return Next::Abandon;
    }
    if (writer.keepAlive()) return Next::KeepOpen;
    const bool clientIsDone = complete && !parser.keepAlive() && stream_.buffered().empty();
    return clientIsDone ? Next::Close : Next::CloseGracefully;
}

Result<void> HttpConnection::receive(RequestParser& parser) {
    using State = RequestParser::State;
    // However many requests are buffered, others get their turn.
    beginOperation("an HTTP connection", Cost::SystemCall);
    std::optional<State> timed;
    Deadline deadline;
    for (bool fresh = stream_.buffered().empty();; fresh = false) {
        if (!fresh) stream_.consume(parser.feed(stream_.buffered()));
        const State state = parser.state();
        if (state == State::Complete || state == State::Refused) return {};
        if (!fresh && state == State::Head && stream_.buffered().empty()) return failure(std::errc::no_message);

        if (state == State::Body && timed != state && parser.expectsContinue())
            (void)stream_.writeAll("HTTP/1.1 100 Continue\r\n\r\n");
        if (!stream_.flush()) return failure(std::errc::broken_pipe);
        if (std::exchange(timed, state) != state)
            deadline = state == State::Head ? service_.options.headerTimeout : service_.options.bodyTimeout;
        const Result<std::size_t> count = stream_.fill(deadline);
        if (!count || *count == 0) return failure(count ? Error::EndOfStream : count.error());
    }
}

void HttpConnection::dispatch(HttpRequest& request, ResponseWriter& writer) const {
    static constexpr Label label{Activity::Fiber, "HTTP handler"};
    HttpResponse& response = writer.response();
    if (request.segments_.empty()) return; // OPTIONS *
    const HttpHandler* handler = service_.routes.find(request.method(), request.segments_, request.params_);
    if (handler == nullptr) {
        const std::string allowed = service_.routes.methodsFor(request.segments_);
        if (allowed.empty()) return writer.fail(404, "not found");
        return void(response.setStatus(405).addHeader("Allow", allowed).send("method not allowed\n"));
    }
    try {
        (*handler)(request, response);
    } catch (const Cancelled&) {
        throw;
    } catch (...) {
        thisScheduler->reportUnhandled(std::current_exception(), label);
        writer.fail(500, "internal server error");
    }
}

} // namespace pinwheel::detail
