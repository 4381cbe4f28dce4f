#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace pinwheel::detail {

/// Times the peer's answer to this side's close. The peer is not to blame while the close is still behind other output
/// that it is taking, nor for an answer that has arrived behind messages which are slow to be received. A plain value.
class CloseWatch {
public:
    /// As the count of bytes ahead of the close: a message is being sent, which has a timeout of its own.
    static constexpr std::size_t behindSend = SIZE_MAX;

    CloseWatch(Duration timeout, std::size_t bytesAhead) noexcept
        : timeout_{timeout}, due_{timeout}, bytesAhead_{bytesAhead} {}

    [[nodiscard]] Deadline due() const noexcept { return due_; }
    /// Once `due` has passed. The peer gets more time, or else only the input that has arrived still counts.
    void judge(std::size_t bytesAhead, std::size_t bytesUnread) noexcept {
        const std::size_t before = std::exchange(bytesAhead_, bytesAhead);
        if (bytesAhead == behindSend || bytesAhead < before) {
            due_ = timeout_;
        } else {
            due_ = {};
            lateBytesLeft_ = bytesUnread;
        }
    }

    [[nodiscard]] bool timeIsUp() const noexcept { return lateBytesLeft_.has_value(); }
    [[nodiscard]] bool allowsAnotherRead() const noexcept { return lateBytesLeft_ != 0U; }
    void noteRead(std::size_t count) noexcept {
        if (lateBytesLeft_) *lateBytesLeft_ -= std::min(count, *lateBytesLeft_);
    }

private:
    Duration timeout_;
    Deadline due_;
    std::size_t bytesAhead_;
    std::optional<std::size_t> lateBytesLeft_;
};

} // namespace pinwheel::detail
