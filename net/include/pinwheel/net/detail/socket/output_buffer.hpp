#pragma once

#include <pinwheel/net/detail/socket/byte_queue.hpp>

#include <string_view>

namespace pinwheel::detail {

/// The output of a BufferedStream. A flush that waits refers to the bytes that it sends, while another fiber may add
/// more. So there are two queues: one stays put while it is sent, and the other gathers up to one block.
class OutputBuffer {
public:
    [[nodiscard]] bool empty() const noexcept { return sending_.empty() && gathered_.empty(); }
    [[nodiscard]] bool full() const noexcept { return room() == 0; }

    /// Adds as many of the bytes as fit, and gives the count.
    [[nodiscard]] std::size_t gather(std::string_view bytes) {
        const std::string_view fitting = bytes.substr(0, room());
        gathered_.append(fitting);
        return fitting.size();
    }

    /// The oldest bytes. They stay where they are until all of them are consumed.
    [[nodiscard]] std::string_view nextToSend() noexcept {
        if (sending_.empty()) sending_.swap(gathered_);
        return sending_.view();
    }
    void consume(std::size_t count) noexcept { sending_.consume(count); }

    void releaseIfEmpty() noexcept {
        gathered_.releaseIfEmpty();
        sending_.releaseIfEmpty();
    }

private:
    [[nodiscard]] std::size_t room() const noexcept { return ByteQueue::blockSize - gathered_.size(); }

    ByteQueue gathered_;
    ByteQueue sending_;
};

} // namespace pinwheel::detail
