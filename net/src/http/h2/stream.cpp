#include "http/h2/stream.hpp"

#include "http/h2/streams.hpp"

namespace pinwheel::detail {

Http2Stream::Http2Stream(HttpService& service)
    : service_{service}, head_{service.options.maxHeaderBytes},
      exchange_{service.options.maxBodyBytes, service.bodyBudget} {}

void Http2Stream::open(Http2Streams& owner, Http2Session& session, Http2StreamId id) noexcept {
    owner_ = &owner;
    link_ = {.session = &session, .id = id};
    response_.start(service_.options.writeTimeout);
    body_.start(service_.options.bodyTimeout);
    hasAnswered_ = false;
    hasEndedWell_ = false;
}

void Http2Stream::reset() noexcept {
    head_.clear();
    body_.discard();
}

// ---- The handler

void Http2Stream::serve() {
    struct AbortUnlessWhole {
        Http2Stream& stream;
        ~AbortUnlessWhole() {
            const Exchange::Outcome outcome = stream.exchange_.outcome();
            const bool isWhole = outcome == Exchange::Outcome::Answered || outcome == Exchange::Outcome::Refused;
            if (!isWhole || !stream.response_.hasBegun()) stream.response_.abort();
            stream.endExchange();
        }
    };
    const AbortUnlessWhole guard{*this};
    meter_.restart();
    (void)meter_.count(exchange_, [this] { return answer(); });
}

Exchange::Outcome Http2Stream::answer() {
    const Refusable<bool> expectsContinue = head_.build(exchange_.head());
    if (!expectsContinue) return exchange_.refuse(expectsContinue.error(), response_);
    if (*expectsContinue) body_.expectContinue();
    return exchange_.dispatch(service_.routes, *this, body_, response_);
}

void Http2Stream::endExchange() noexcept {
    exchange_.reset();
    body_.discard();
    hasAnswered_ = true;
    stopUnwantedBody();
}

void Http2Stream::refuse() noexcept {
    body_.discard();
    link_.session->resetStream(link_.id, NGHTTP2_REFUSED_STREAM);
}

/// RFC 9113, section 8.1: after a whole response, a reset with no error asks the client to send no more.
void Http2Stream::stopUnwantedBody() noexcept {
    const bool isUnwanted = hasAnswered_ && response_.isWhollySent() && !body_.hasEnded();
    if (isUnwanted && isOpen()) link_.session->resetStream(link_.id, NGHTTP2_NO_ERROR);
}

// ---- Events

void Http2Stream::onHead(bool hasBody) noexcept {
    head_.endHead(hasBody);
    arrival_ = owner_->transport().server().lastArrival();
    owner_->onHead(*this);
}

void Http2Stream::onSent(bool isLast) noexcept {
    response_.onSent(isLast);
    if (isLast) stopUnwantedBody();
}

void Http2Stream::onClose() noexcept {
    hasEndedWell_ = response_.isWhollySent() && body_.hasEnded();
    link_.session = nullptr;
    noteClientGone();
    owner_->onClose(*this); // which may destroy this object
}

void Http2Stream::onEndOfInput() noexcept {
    link_.connectionHasNoInput = true;
    noteClientGone();
}

void Http2Stream::noteClientGone() noexcept {
    response_.onClientGone();
    body_.onClientGone();
    if (!clientHasGone()) return;
    awaitingLeave_.wakeAll();
    // A client may leave the moment that it has its answer. In HTTP/1 it has that only once the handler has returned.
    if (cancelledOnLeave_ != nullptr && !hasEndedWell_) cancelledOnLeave_->cancel();
}

// ---- The Peer

Address Http2Stream::address() const noexcept { return owner_->peerAddress(); }

const TlsStream* Http2Stream::tls() const noexcept { return owner_->transport().tls(); }

/// Streams run side by side, so unlike pipelined requests, each has waited for the shard since it arrived.
bool Http2Stream::hasWaitedTooLong() noexcept { return owner_->transport().server().hasWaitedTooLongSince(arrival_); }

bool Http2Stream::serverDrains() { return owner_->transport().server().pollDrain(); }

void Http2Stream::cancelWhenGone(EnteredScope* scope) noexcept {
    cancelledOnLeave_ = scope;
    if (scope != nullptr && clientHasGone()) scope->cancel();
}

} // namespace pinwheel::detail
