#include "http/h2/streams.hpp"

#include "server/fiber_limit.hpp"

#include <algorithm>

namespace pinwheel::detail {

Http2Streams::Http2Streams(HttpService& service, Transport& transport, Http2Session& session)
    : service_{service}, transport_{transport}, session_{session} {
    if (!service.http2Streams)
        service.http2Streams = std::make_shared<ExchangePool<Http2Stream>>(Http2Stream::mostSpare);
    transport.server().addHandlerFibers(*this);
}

Http2Streams::~Http2Streams() {
    for (const Http2Stream& stream : others_) {
        if (stream.handler) stream.handler->cancel();
    }
    closeAll();
    if (!hasHandlers()) return;
    const CancelShield shield;
    awaitHandlers();
}

Http2StreamEvents& Http2Streams::accept(Http2StreamId id) {
    Http2Stream& stream = *service_.http2Streams->take(service_).release(); // `release` takes it back
    stream.open(*this, session_, id);
    others_.push_back(stream);
    incomplete_ = &stream;
    lastId_ = id;
    return stream;
}

void Http2Streams::onHead(Http2Stream& stream) noexcept {
    incomplete_ = nullptr;
    stream.unlink();
    waiting_.push_back(stream);
}

void Http2Streams::onClose(Http2Stream& stream) noexcept {
    if (incomplete_ == &stream) incomplete_ = nullptr;
    if (!stream.handler) release(stream);
}

void Http2Streams::startHandlers() noexcept {
    while (!waiting_.empty() && handlers_ < service_.options.maxConcurrentStreams) {
        Http2Stream& stream = waiting_.front();
        const bool hasStarted = tryStartHandler(stream);
        if (!hasStarted && hasHandlers()) return;
        if (!hasStarted) stream.refuse();
        stream.unlink();
        others_.push_back(stream);
    }
}

bool Http2Streams::tryStartHandler(Http2Stream& stream) noexcept {
    static constexpr Label label{WorkKind::Fiber, "HTTP/2 stream"};
    // The connections may have all the fibers that a server takes, so each may have one more, out of the reserve.
    if (hasHandlers() && !hasFiberToSpare(liveFiberCount())) return false;
    try {
        const FiberOptions options{.label = &label, .activity = label.activity(), .stopRole = StopRole::Service};
        stream.handler = startFiber([this, &stream] { runHandler(stream); }, options);
    } catch (const std::exception&) {
        return false;
    }
    ++handlers_;
    return true;
}

void Http2Streams::runHandler(Http2Stream& stream) {
    struct EndOnExit {
        Http2Streams& streams;
        Http2Stream& stream;
        ~EndOnExit() { streams.endHandler(stream); }
    };
    const EndOnExit endOnExit{*this, stream};
    if (stream.isOpen()) stream.serve();
}

void Http2Streams::endHandler(Http2Stream& stream) noexcept {
    destroyFiberLocals(); // their destructors may wait, and count as the handler
    // The connection writes only after other connections' handlers have run, which would be taken for its own work.
    if (transport_.server().watchesTransfers()) transport_.server().chargeForWork();
    stream.handler.reset();
    --handlers_;
    hasServed_ = true;
    if (stream.isOpen()) {
        stream.unlink();
        answered_.push_back(stream);
    } else {
        release(stream);
    }
    waiters_.wakeAll();
}

void Http2Streams::release(Http2Stream& stream) noexcept {
    stream.unlink();
    service_.http2Streams->giveBack(std::unique_ptr<Http2Stream>{&stream});
}

void Http2Streams::noteEndOfInput() noexcept {
    for (Http2Stream& stream : waiting_) stream.onEndOfInput();
    for (Http2Stream& stream : others_) stream.onEndOfInput();
}

void Http2Streams::closeAll() noexcept {
    noteEndOfInput();
    others_.splice(others_.end(), waiting_);
    others_.splice(others_.end(), answered_);
    for (auto next = others_.begin(); next != others_.end();) {
        Http2Stream& stream = *next;
        ++next; // closing may take the stream out of the list
        if (stream.isOpen()) stream.onClose();
    }
}

void Http2Streams::awaitHandlers() {
    while (hasHandlers()) (void)waiters_.wait({}, "HTTP/2 handlers"); // with no deadline, it cannot fail
}

Deadline Http2Streams::enforceDeadlines() noexcept {
    Deadline next;
    const bool lacksFibers = !waiting_.empty() && handlers_ < service_.options.maxConcurrentStreams;
    if (lacksFibers) next = fiberRetryInterval;
    for (Http2Stream& stream : answered_) next = earlierOf(next, stream.watchClient().value_or(Deadline{}));
    return next;
}

bool Http2Streams::mayHaveMoreToSend() const noexcept {
    const auto isBeingServed = [](const Http2Stream& stream) { return stream.handler && stream.isOpen(); };
    return !waiting_.empty() || std::ranges::any_of(others_, isBeingServed);
}

Duration Http2Streams::longestWriteTimeout() const noexcept {
    Duration longest = service_.options.writeTimeout;
    for (const List<Http2Stream>* list : {&others_, &answered_}) {
        for (const Http2Stream& stream : *list) longest = std::max(longest, stream.writeTimeout());
    }
    return longest;
}

bool Http2Streams::contains(FiberHandle fiber) const noexcept {
    return std::ranges::any_of(others_, [&](const Http2Stream& stream) { return stream.handler == fiber; });
}

} // namespace pinwheel::detail
