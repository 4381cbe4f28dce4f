#include "http/ws/frame_writer.hpp"

#include "http/ws/frame_context.hpp"
#include "platform/socket_platform.hpp"

#include <array>
#include <mutex>

namespace pinwheel::detail {
namespace {

/// Has wslay encode one frame, piece by piece, onto the end of a ByteQueue.
class FrameEncoder : NonCopyable {
public:
    FrameEncoder(ByteQueue& output, wslay_opcode opcode, std::string_view payload, bool masks)
        : output_{output}, rest_{payload}, frame_{.fin = 1,
                                                  .opcode = static_cast<std::uint8_t>(opcode),
                                                  .payload_length = payload.size(),
                                                  .mask = masks ? std::uint8_t{1} : std::uint8_t{0}} {}

    /// The first piece has the header too.
    void encodePiece() {
        constexpr std::size_t longestHeader = 14;
        const std::string_view piece = rest_.substr(0, ByteQueue::blockSize - longestHeader);
        (void)output_.room(longestHeader + piece.size()); // so that nothing is thrown through wslay
        frame_.data = reinterpret_cast<const std::uint8_t*>(piece.data());
        frame_.data_length = piece.size();
        (void)wslay_frame_send(context_->native(), &frame_); // neither callback can fail
        rest_.remove_prefix(piece.size());
        if (done()) spare().takeBack(std::move(context_));
    }
    [[nodiscard]] bool done() const noexcept { return rest_.empty(); }

private:
    using Context = FrameContext<FrameEncoder>;

    /// A context that has masked one frame masks all later ones.
    [[nodiscard]] Context::Spare& spare() const noexcept {
        thread_local std::array<Context::Spare, 2> byMasking;
        return byMasking[frame_.mask];
    }
    static ssize_t append(const std::uint8_t* bytes, std::size_t size, int /*flags*/, void* context) noexcept {
        Context::ownerOf(context).output_.append({reinterpret_cast<const char*>(bytes), size});
        return static_cast<ssize_t>(size);
    }
    static int makeMask(std::uint8_t* mask, std::size_t size, void* /*context*/) noexcept {
        socketPlatform().fillWithRandomBytes({mask, size});
        return 0;
    }

    ByteQueue& output_;
    std::string_view rest_;
    wslay_frame_iocb frame_;
    std::unique_ptr<Context> context_ = spare().lend(*this, {.send_callback = append, .genmask_callback = makeMask});
};

} // namespace

Result<void> FrameWriter::send(wslay_opcode opcode, std::string_view payload, Deadline deadline) {
    PINWHEEL_TRY(turn_.acquire(deadline));
    const std::lock_guard turn{turn_, std::adopt_lock};
    if (hasQueuedClose_ || hasAbandonedFrame_) return failure(Error::Closed);
    takeControlFrames();
    PINWHEEL_TRY(sendInTurn(opcode, payload, deadline));
    (void)tryWriteOutputAndControl(); // what is left is for the receiver, which the end of the turn wakes
    return {};
}

Result<void> FrameWriter::sendInTurn(wslay_opcode opcode, std::string_view payload, Deadline deadline) {
    FrameEncoder encoder{output_, opcode, payload, masks_};
    try {
        do {
            encoder.encodePiece();
            const Result<void> written = writeOutput(deadline);
            if (!written) {
                hasAbandonedFrame_ = !error_;
                return written;
            }
            if (!encoder.done()) maybeYieldBefore("WebSocket::send", Cost::SystemCall);
        } while (!encoder.done());
    } catch (...) {
        hasAbandonedFrame_ = true;
        throw;
    }
    return {};
}

void FrameWriter::queueControl(wslay_opcode opcode, std::string_view payload) {
    if (hasQueuedClose_ || error_) return;
    ByteQueue encoded;
    FrameEncoder{encoded, opcode, payload, masks_}.encodePiece();
    control_ += encoded.view();
    hasQueuedClose_ = opcode == WSLAY_CONNECTION_CLOSE;
    encoded.consume(encoded.size());
    encoded.releaseIfEmpty(); // so that the next queue reuses the block
}

bool FrameWriter::tryFlush() {
    if (control_.empty() && output_.empty()) return true;
    if (isSending()) {
        (void)turn_.isReadable(); // has a waiter woken when the turn ends
        return false;
    }
    return tryWriteOutputAndControl();
}

Result<void> FrameWriter::flush(Deadline deadline) {
    PINWHEEL_TRY(turn_.acquire(deadline));
    const std::lock_guard turn{turn_, std::adopt_lock};
    takeControlFrames();
    return writeOutput(deadline);
}

/// Most writes need no wait, and so no look at the clock.
Result<void> FrameWriter::writeOutput(Deadline deadline) {
    while (!tryWriteOutput()) {
        const Deadline limit = earlierOf(deadline, timeout_);
        const Result<std::size_t> count = stream_.write(output_.view(), limit);
        if (!count && count.error() == std::errc::timed_out) return failure(count.error());
        if (!count) error_ = count.error();
        output_.consume(count.value_or(0));
    }
    if (error_) return failure(error_);
    return {};
}

bool FrameWriter::tryWriteOutput() {
    while (!output_.empty() && !error_) {
        const Result<std::optional<std::size_t>> count = stream_.tryWrite(output_.view());
        if (count && !*count) return false;
        if (count) {
            output_.consume(**count);
        } else {
            error_ = count.error();
        }
    }
    output_.consume(output_.size());
    output_.releaseIfEmpty();
    return true;
}

/// Control frames count as queued until all before them is written, so that `isBackedUp` bounds them.
bool FrameWriter::tryWriteOutputAndControl() {
    if (!tryWriteOutput()) return false;
    takeControlFrames();
    return tryWriteOutput();
}

void FrameWriter::takeControlFrames() {
    if (control_.empty()) return;
    output_.append(control_);
    control_ = std::string{};
}

} // namespace pinwheel::detail
