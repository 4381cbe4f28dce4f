#include "http/h1/connection.hpp"

namespace pinwheel::detail {
namespace {

using ParserState = RequestParser::State;

/// To HTTP/1.0 a close is the end of the body. So if the response is left unfinished for any reason, a cancellation
/// included, this resets the connection.
class TruncationGuard : NonCopyable {
public:
    TruncationGuard(const ResponseWriter& writer, int fd) noexcept : writer_{writer}, fd_{fd} {}
    ~TruncationGuard() {
        if (!writer_.closeWouldFakeTheEnd()) return;
        const sockaddr nowhere{AF_UNSPEC, {}};
        (void)connect(fd_, &nowhere, sizeof nowhere);
    }

private:
    const ResponseWriter& writer_;
    int fd_;
};

} // namespace

HttpConnection::HttpConnection(HttpService& service, Transport transport, int fd)
    : service_{service},
      stream_{std::move(transport), {.autoFlush = false, .writeTimeout = service.options.writeTimeout}}, fd_{fd} {
    if (!service.exchanges) service.exchanges = std::make_shared<ExchangePool>(service.options);
}

void HttpConnection::run(bool requestIsDue) {
    Next next = requestIsDue ? serveOne() : Next::KeepOpen;
    while (next == Next::KeepOpen) {
        next = awaitRequest();
        if (next == Next::KeepOpen) next = serveOne();
    }
    close(next);
}

HttpConnection::Next HttpConnection::awaitRequest() {
    if (!stream_.buffered().empty()) return Next::KeepOpen;
    const Result<void> flushed = stream_.flush();
    if (!flushed) return Next::Abandon;

    if (!idleUntil_) idleUntil_ = service_.options.idleTimeout;
    const Result<void> arrived = stream_.awaitRequest(*idleUntil_);
    if (arrived || (arrived.error() == Error::Stopped && stream_.isReadable())) return Next::KeepOpen;
    return unsentBytesOf(fd_) != 0 ? Next::CloseGracefully : Next::Close;
}

HttpConnection::Next HttpConnection::serveOne() {
    std::unique_ptr<Exchange> exchange = service_.exchanges->take();
    exchange->parser.setBlankBytes(blankBytes_);
    Next next = Next::KeepOpen;
    switch (receive(exchange->parser)) {
    case Received::Request:
        next = respond(*exchange);
        idleUntil_.reset();
        blankBytes_ = 0;
        break;
    case Received::OnlyBlankLines: blankBytes_ = exchange->parser.blankBytes(); break;
    case Received::Disconnection: next = Next::Abandon; break;
    }
    service_.exchanges->giveBack(std::move(exchange));
    return next;
}

void HttpConnection::close(Next how) {
    if (how == Next::Abandon) return;
    const Result<void> flushed = stream_.flush();
    if (flushed && how == Next::CloseGracefully) closeGracefully(stream_);
}

HttpConnection::Received HttpConnection::receive(RequestParser& parser) {
    // However many requests are buffered, others get their turn.
    maybeYieldBefore("an HTTP connection", Cost::SystemCall);
    if (!stream_.buffered().empty()) {
        parseBuffered(parser);
        if (parser.state() == ParserState::Head && stream_.buffered().empty()) return Received::OnlyBlankLines;
    }

    if (parser.state() == ParserState::Head) {
        if (const Result<void> flushed = stream_.flush(); !flushed) return Received::Disconnection;
        ArrivalLimit limit{service_.options.headerTimeout, fd_};
        while (parser.state() == ParserState::Head) {
            if (!receiveMore(parser, limit)) return Received::Disconnection;
            if (parser.state() == ParserState::Head && stream_.buffered().empty()) return Received::OnlyBlankLines;
        }
    }

    return parser.state() == ParserState::Body ? receiveBody(parser) : Received::Request;
}

HttpConnection::Received HttpConnection::receiveBody(RequestParser& parser) {
    if (parser.terms().expectsContinue) (void)stream_.writeAll("HTTP/1.1 100 Continue\r\n\r\n");
    if (const Result<void> flushed = stream_.flush(); !flushed) return Received::Disconnection;
    ArrivalLimit limit{service_.options.bodyTimeout, fd_};
    while (parser.state() == ParserState::Body) {
        if (!receiveMore(parser, limit)) return Received::Disconnection;
    }
    return Received::Request;
}

bool HttpConnection::receiveMore(RequestParser& parser, ArrivalLimit& limit) {
    Result<std::size_t> count = failure(std::errc::timed_out);
    if (limit.allowsAnotherRead()) count = stream_.fill(limit.deadline());
    if (!count && count.error() == std::errc::timed_out) {
        parser.refuse({408, "the request took too long to arrive"});
        return true;
    }
    if (!count || *count == 0) return false;
    limit.noteRead(*count);
    parseBuffered(parser);
    return true;
}

void HttpConnection::parseBuffered(RequestParser& parser) { stream_.consume(parser.feed(stream_.buffered())); }

HttpConnection::Next HttpConnection::respond(Exchange& exchange) {
    auto& [parser, writer] = exchange;
    HttpRequest& request = parser.request();
    const bool complete = parser.state() == ParserState::Complete;
    const bool clientKeepsAlive = parser.terms().keepAlive;
    writer.begin(stream_, {parser.isHead(), request.isHttp11(), complete && clientKeepsAlive});
    const TruncationGuard guard{writer, fd_};
    if (complete) {
        request.fd_ = fd_;
        dispatch(request, writer);
    } else {
        writer.fail(parser.refusal().status, parser.refusal().reason);
    }
    writer.finish();

    if (writer.stage() == ResponseWriter::Stage::Broken || writer.closeWouldFakeTheEnd()) return Next::Abandon;
    // The responses before this one are whole, and the client should get them.
    if (writer.stage() == ResponseWriter::Stage::GivenUp) return Next::CloseGracefully;
    if (writer.keepAlive()) return Next::KeepOpen;
    // A client that asked for the close sends nothing more, except that some follow a body with a blank line.
    const bool clientIsDone = complete && !clientKeepsAlive && request.body().empty() && stream_.buffered().empty();
    return clientIsDone ? Next::Close : Next::CloseGracefully;
}

void HttpConnection::dispatch(HttpRequest& request, ResponseWriter& writer) const {
    static constexpr Label label{WorkKind::Fiber, "HTTP handler"};
    HttpResponse& response = writer.response();
    if (request.head_.segments.empty()) return; // OPTIONS *
    const HttpHandler* handler = service_.routes.find(request.method(), request.head_.segments, request.params_);
    if (handler == nullptr) {
        const std::string allowed = service_.routes.methodsFor(request.head_.segments);
        if (allowed.empty()) return writer.fail(404, "not found");
        return void(response.setStatus(405).addHeader("Allow", allowed).send("method not allowed\n"));
    }
    try {
        (*handler)(request, response);
    } catch (const Cancelled&) {
        throw;
    } catch (...) {
        reportUnhandled(std::current_exception(), label);
        writer.fail(500, "internal server error");
    }
}

} // namespace pinwheel::detail
