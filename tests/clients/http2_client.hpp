#pragma once

#include "http_call.hpp"

#include <http/transport.hpp>

struct nghttp2_session;

namespace pinwheel::test {

/// A well-behaved client of HTTP/2, with a fiber of its own. It must outlive its calls.
class Http2Client {
public:
    /// `window` is each stream's, and the connection's too if it is larger than the default.
    explicit Http2Client(detail::Transport transport, std::uint32_t window = 65535);
    explicit Http2Client(const Address& server) : Http2Client{detail::Transport{TcpStream::connect(server).value()}} {}
    ~Http2Client();

    /// Destroying a call that has not ended resets its stream.
    [[nodiscard]] std::unique_ptr<HttpCall> begin(const CallHead& head);
    [[nodiscard]] HttpAnswer get(const std::string& target) { return begin({.target = target})->awaitEnd(); }

    /// Returns when the server has closed the connection.
    void awaitClose();
    /// The last stream that each GOAWAY has named.
    [[nodiscard]] const std::vector<std::int32_t>& goAways() const noexcept { return goAways_; }

private:
    class Call;

    void pump();
    [[nodiscard]] Result<void> transfer();

    detail::Transport transport_;
    nghttp2_session* session_ = nullptr;
    std::string output_;
    Source commands_ = Source::inMemory();
    detail::WaitQueue progress_;
    std::vector<std::int32_t> goAways_;
    bool hasEnded_ = false;
    Fiber<void> pump_;
};

} // namespace pinwheel::test
