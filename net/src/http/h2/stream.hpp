#pragma once

#include "http/h2/body_reader.hpp"
#include "http/h2/head_builder.hpp"
#include "http/h2/response_writer.hpp"
#include "http/request_meter.hpp"
#include "http/service.hpp"

namespace pinwheel::detail {

class Http2Streams;

/// One request of an HTTP/2 connection: its Exchange, the three ends of that, and the events that feed them.
///
/// The stream on the wire and its handler may end in either order. This object lasts until both have, and then serves
/// another request with the same memory.
class Http2Stream final : public Http2StreamEvents, public Peer, public Link, NonCopyable {
public:
    static constexpr std::size_t mostSpare = 512;

    explicit Http2Stream(HttpService& service);

    void open(Http2Streams& owner, Http2Session& session, Http2StreamId id) noexcept;
    /// The function of the handler's fiber. Waits.
    void serve();
    /// In place of `serve`: tells the client that nothing has been done, so that it may try again.
    void refuse() noexcept;
    /// The client will send nothing more, on any stream.
    void onEndOfInput() noexcept;

    [[nodiscard]] bool isOpen() const noexcept { return link_.isOpen(); }
    [[nodiscard]] Duration writeTimeout() const noexcept { return response_.timeout(); }
    /// As `Http2ResponseWriter::watchClient`, once the handler has ended.
    [[nodiscard]] std::optional<Deadline> watchClient() noexcept { return response_.watchClient(); }
    /// While the handler runs.
    std::optional<FiberHandle> handler;

    // For the ExchangePool.
    void reset() noexcept;
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return exchange_.retainedBytes() + head_.retainedBytes() + response_.retainedBytes();
    }

    [[nodiscard]] bool onField(std::string_view name, std::string_view value) override {
        return head_.add(name, value);
    }
    void onHead(bool hasBody) noexcept override;
    void onData(std::string_view bytes) override { body_.onData(bytes); }
    void onRequestEnd() noexcept override { body_.onRequestEnd(); }
    [[nodiscard]] Pulled onPull(std::span<char> buffer) override { return response_.onPull(buffer); }
    void onSent(bool isLast) noexcept override;
    void onClose() noexcept override;

    [[nodiscard]] Address address() const noexcept override;
    [[nodiscard]] const TlsStream* tls() const noexcept override;
    [[nodiscard]] bool hasWaitedTooLong() noexcept override;
    [[nodiscard]] bool hasGone() override { return noteReadiness(clientHasGone(), awaitingLeave_); }
    [[nodiscard]] bool serverDrains() override;
    void cancelWhenGone(EnteredScope* scope) noexcept override;

private:
    [[nodiscard]] Exchange::Outcome answer();
    /// Gives the body's memory back, without waiting for a client that is slow to take the response.
    void endExchange() noexcept;
    void stopUnwantedBody() noexcept;
    /// A stream that has closed in good order has not lost its client by that.
    [[nodiscard]] bool clientHasGone() const noexcept {
        return link_.connectionHasNoInput || (!isOpen() && !hasEndedWell_);
    }
    void noteClientGone() noexcept;

    HttpService& service_;
    Http2Streams* owner_ = nullptr;
    Http2StreamLink link_;
    Http2HeadBuilder head_;
    Http2ResponseWriter response_{link_, *this};
    Http2BodyReader body_{link_, response_};
    Exchange exchange_;
    RequestMeter meter_;
    Clock::time_point arrival_;
    WaitQueue awaitingLeave_;
    EnteredScope* cancelledOnLeave_ = nullptr;
    bool hasAnswered_ = false;
    bool hasEndedWell_ = false;
};

} // namespace pinwheel::detail
