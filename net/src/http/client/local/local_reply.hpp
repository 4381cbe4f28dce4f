#pragma once

#include "http/client/reply/reply_source.hpp"
#include "http/response/response_sink.hpp"

#include <pinwheel/net/detail/socket/byte_queue.hpp>

#include <string>

namespace pinwheel::detail {

/// The reply of `callRoutes`: a bounded pipe in memory, which an exchange writes as its ResponseSink.
class LocalReply : public ReplySource, public ResponseSink {
public:
    explicit LocalReply(bool answersHead) noexcept : answersHead_{answersHead} {}

    /// Woken whenever either side has done something.
    [[nodiscard]] WaitQueue& progress() noexcept { return progress_; }
    [[nodiscard]] bool hasHead() const noexcept { return head.status != 0; }
    [[nodiscard]] bool wasFlushed() const noexcept { return wasFlushed_; }
    [[nodiscard]] bool isFull() const noexcept { return written_.size() == mostReplyBytesHeld; }
    /// Whether the sink will be given no more.
    [[nodiscard]] bool hasEnded() const noexcept { return state_ != State::Open; }

    [[nodiscard]] Result<std::optional<std::string_view>> peek() override;
    void consume(std::size_t count) noexcept override;
    [[nodiscard]] Result<void> awaitMore(Deadline deadline) override { return progress_.wait(deadline, "callRoutes"); }
    [[nodiscard]] std::size_t mostBytesArrived() const noexcept override { return beingRead_.size() + written_.size(); }

    void setHead(const ResponseHead& given) override;
    [[nodiscard]] Result<void> begin() override;
    [[nodiscard]] Result<void> write(std::string_view piece) override;
    [[nodiscard]] Result<std::size_t> writeFile(const File&, std::uint64_t, std::uint64_t) override { return 0; }
    [[nodiscard]] Result<void> end() override;
    [[nodiscard]] Result<void> flush() override;
    /// Does nothing once the reply has ended.
    void abort() noexcept override;
    void setWriteTimeout(Duration /*timeout*/) noexcept override {}
    void closeConnection() noexcept override {}

private:
    enum class State : std::uint8_t { Open, Whole, CutShort };

    bool answersHead_;
    std::string headText_;
    // What `peek` has given must not move while more is written, so there are two queues.
    ByteQueue written_;
    ByteQueue beingRead_;
    State state_ = State::Open;
    bool wasFlushed_ = false;
    WaitQueue progress_;
};

} // namespace pinwheel::detail
