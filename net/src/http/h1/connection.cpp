#include "http/h1/connection.hpp"

#include "http/h1/arrival_limit.hpp"
#include "http/h1/response_writer.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

HttpConnection::HttpConnection(HttpService& service, Transport transport, IdleState idle)
    : service_{service},
      stream_{std::move(transport), {.autoFlush = false, .writeTimeout = service.options.writeTimeout}}, idle_{idle} {
    if (!service.exchanges)
        service.exchanges = std::make_shared<ExchangePool<PooledExchange>>(PooledExchange::mostSpare);
}

HttpConnection::HttpConnection(HttpService& service, ParkedHttp& parked)
    : HttpConnection{service, std::move(parked.transport), parked.idle} {
    if (parked.unread) StreamAccess::putBack(stream_, *parked.unread);
}

Parking HttpConnection::run(FirstRequest first) {
    bool isIdle = first == FirstRequest::MayNotCome && stream_.buffered().empty();
    for (;;) {
        if (isIdle) {
            IdleEnd end = awaitInput();
            if (!end.hasInput) return {std::move(end.parked)};
        }

        std::unique_ptr<PooledExchange> pooled = service_.exchanges->take(service_);
        const Next next = serveRequest(*pooled);
        service_.exchanges->giveBack(std::move(pooled));

        if (next != Next::KeepOpen) {
            close(next);
            return {};
        }
        if (link_.watchesTransfers()) {
            link_.noteHandlerEnded();
            Parking parking = leaveIfAdvised();
            if (parking.connection) return parking;
        }
        isIdle = stream_.buffered().empty();
    }
}

IdleEnd HttpConnection::awaitInput() {
    const Result<void> flushed = flush();
    if (!flushed) return {};
    StreamAccess::releaseEmptyBuffers(stream_);
    IdleEnd end = awaitInputOrPark(stream_.inner(), idle_, service_.options.idleTimeout);
    if (!end.hasInput && !end.parked) closeIdle();
    return end;
}

Parking HttpConnection::leaveIfAdvised() {
    Transport& transport = stream_.inner();
    if (!currentFiberRecord().isReusable()) return {};
    const std::optional<unsigned> destination = link_.suggestedShard();
    if (!destination) return {};

    // Nothing is lost by staying. If the client has gone, the next flush finds that out too.
    const Result<void> flushed = flush();
    if (!flushed || !mayPark(transport)) return {};
    return {ParkedHttp::tryMake(transport, idle_, stream_.buffered()), destination};
}

Result<void> HttpConnection::flush() {
    meter_.pause();
    return stream_.flush();
}

void HttpConnection::closeIdle() {
    // A request that came after a plain close would reset the connection, and the kernel would drop what it has not
    // sent.
    if (unsentBytesOf(stream_.inner().fd()) != 0) closeGracefully(stream_);
}

void HttpConnection::close(Next how) {
    if (how == Next::Abandon) {
        peer_.awaitCloseOfUpgrade();
        return;
    }
    if (how == Next::Close && stream_.inner().tls() == nullptr) trySendWithTheEnd();
    const Result<void> flushed = flush();
    if (flushed && how == Next::CloseGracefully) closeGracefully(stream_);
}

/// A packet costs the kernel more than a system call does, so the last response shares one with the end of the output.
/// A close would send it too, but not if input came after all. Whatever fails here is left to the flush that follows.
void HttpConnection::trySendWithTheEnd() {
    meter_.pause();
    TcpStream& tcp = stream_.inner().tcp();
    StreamAccess::setMoreFollows(tcp, true);
    const Result<bool> flushed = stream_.tryFlush(); // a flush could yield, while the kernel holds the response back
    StreamAccess::setMoreFollows(tcp, false);
    if (flushed.value_or(false)) (void)tcp.shutdownWrite();
}

/// Buffered requests need no wait, so without this a long pipeline would keep other fibers from running.
void HttpConnection::letOthersRun() {
    const Cycles time = meter_.beginRequest();
    const bool mustYield = mustYieldBefore("an HTTP connection", time);
    if (!mustYield) return;
    const bool isInPipeline = !stream_.buffered().empty();
    if (isInPipeline && link_.watchesTransfers()) link_.chargeForWork();
    yieldAsOwed();
    meter_.restart();
}

HttpConnection::Next HttpConnection::serveRequest(PooledExchange& pooled) {
    letOthersRun();
    pooled.parser.setBlankBytes(idle_.blankBytes);
    const Refusable<HeadParser::Progress> progress = receiveHead(pooled.parser);
    if (!progress) return refuse(pooled, progress.error());
    if (*progress == HeadParser::Progress::OnlyBlankLines) {
        idle_.blankBytes = pooled.parser.blankBytes();
        return Next::KeepOpen;
    }

    idle_ = {};
    return answer(pooled);
}

Refusable<HeadParser::Progress> HttpConnection::receiveHead(HeadParser& parser) {
    if (stream_.buffered().empty()) {
        // Most heads come whole, and then they need no deadline.
        const Result<std::optional<std::size_t>> received = StreamAccess::tryFill(stream_);
        if (!received || *received == 0U) return clientHasGone;
        meter_.restart();
        if (!*received) return receiveRestOfHead(parser);
    }
    const Refusable<HeadParser::Progress> progress = parseBuffered(parser);
    if (!progress) return std::unexpected{progress.error()};
    if (*progress == HeadParser::Progress::Partial) return receiveRestOfHead(parser);
    return *progress;
}

Refusable<HeadParser::Progress> HttpConnection::receiveRestOfHead(HeadParser& parser) {
    // The client's time starts once it has been sent the earlier responses.
    const Result<void> flushed = flush();
    if (!flushed) return clientHasGone;
    ArrivalLimit limit{service_.options.headerTimeout, stream_.inner()};
    for (;;) {
        const Refusable<> received = receiveMore(stream_, limit);
        meter_.restart();
        if (!received) return std::unexpected{received.error()};
        const Refusable<HeadParser::Progress> progress = parseBuffered(parser);
        if (progress != HeadParser::Progress::Partial) return progress;
    }
}

Refusable<HeadParser::Progress> HttpConnection::parseBuffered(HeadParser& parser) {
    std::string_view rest = stream_.buffered();
    Refusable<HeadParser::Progress> progress = parser.take(rest);
    stream_.consume(stream_.buffered().size() - rest.size());
    return progress;
}

HttpConnection::Next HttpConnection::answer(PooledExchange& pooled) {
    const RequestHead& head = pooled.exchange.head();
    const RequestTerms terms = pooled.parser.terms();
    stream_.setWriteTimeout(service_.options.writeTimeout); // the last route may have had its own
    BodyReader reader{stream_, head.bodyLength, terms, service_.options};
    const ResponseTerms responseTerms{.isHttp11 = head.isHttp11, .keepAlive = terms.keepAlive};
    ResponseWriter writer{stream_, peer_, pooled.responseHeadText, responseTerms, &reader};

    const Exchange::Outcome outcome =
        meter_.count(pooled.exchange, [&] { return pooled.exchange.dispatch(service_.routes, peer_, reader, writer); });

    if (outcome == Exchange::Outcome::Broken || writer.closeWouldHideTruncation()) return Next::Abandon;
    if (peer_.hasUpgraded()) return Next::Abandon;
    // Even if this response is cut short, those before it are whole, and the client should get them.
    if (outcome != Exchange::Outcome::Answered) return Next::CloseGracefully;
    if (writer.keepAlive()) return reader.done() ? Next::KeepOpen : skipRestOfBody(reader);
    // A client that asked for the close sends nothing more, except that some follow a body with a blank line.
    const bool clientIsDone = !terms.keepAlive && head.bodyLength == 0U && stream_.buffered().empty();
    return clientIsDone ? Next::Close : Next::CloseGracefully;
}

HttpConnection::Next HttpConnection::skipRestOfBody(BodyReader& reader) {
    meter_.pause();
    const bool hasEnded = reader.skipRest();
    return hasEnded ? Next::KeepOpen : Next::CloseGracefully;
}

HttpConnection::Next HttpConnection::refuse(PooledExchange& pooled, Refusal refusal) {
    // The preface begins like a request of a version that HTTP/1 refuses, so other requests pay nothing for this.
    beginsHttp2_ = idle_.mayBeginHttp2 && stream_.buffered().starts_with("PRI * HTTP/2.0\r\n\r\n");
    if (beginsHttp2_) return Next::Abandon;

    ResponseWriter writer{stream_, peer_, pooled.responseHeadText, {.keepAlive = false}};
    const Exchange::Outcome outcome = pooled.exchange.refuse(refusal, writer);
    if (outcome == Exchange::Outcome::Broken) return Next::Abandon; // as when a client has closed, and asked nothing
    meter_.endRequest(pooled.exchange, outcome);
    return Next::CloseGracefully;
}

} // namespace pinwheel::detail
