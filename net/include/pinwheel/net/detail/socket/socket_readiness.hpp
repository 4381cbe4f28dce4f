#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/source.hpp>
#include <pinwheel/net/detail/socket/byte_queue.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace pinwheel::detail {

/// What a socket carries, which decides what its reads and epoll's reports prove.
enum class SocketKind : std::uint8_t { Tcp, UnixStream, Listener, Datagram };

/// Edge-triggered epoll reports that input has arrived, but never that it has run out, and asking the kernel costs a
/// system call. So this class keeps what is known about one socket. Nothing else in this layer reads or writes a
/// Socket's `SourceState`.
///
/// The invariant: the input is `Empty` only if something will end that state when there is input. That is epoll's next
/// edge, or `resumeInput` after `postponeInput`. So waiting on an `Empty` socket is always safe.
///
/// The output has only two states, worth trying or not, and is a hint. Its reactor's thread only.
class SocketReadiness {
public:
    enum class Input : std::uint8_t {
        Closed,   ///< A read fails at once.
        PutBack,  ///< A read takes bytes from memory; see `putBack`.
        Empty,    ///< A read would block, so it makes no system call.
        Presumed, ///< A read is worth trying, since nothing shows that it would block. `isReadable` asks the kernel.
        Reported, ///< Epoll or the kernel has said that there is input, and no read has followed.
    };

    /// Of a closed socket.
    SocketReadiness() = default;
    SocketReadiness(SocketReadiness&&) noexcept = default;
    /// Ends the present waits first, which then find the socket closed or replaced.
    SocketReadiness& operator=(SocketReadiness other) noexcept;
    ~SocketReadiness() { deregisterAndOrphan(std::move(source_)); }

    /// Registers `fd` with this thread's reactor. Both directions start out worth trying.
    [[nodiscard]] static Result<SocketReadiness> registerSocket(int fd, SocketKind kind);

    [[nodiscard]] SocketKind kind() const noexcept { return kind_; }
    /// Also checks the calling thread. The calls that take a Direction, and those that change the state, need an open
    /// socket.
    [[nodiscard]] bool isOpen() const noexcept {
        if (source_) source_->threadChecker.check("a socket");
        return source_ != nullptr;
    }

    [[nodiscard]] Input inputState() const noexcept;
    /// Whether a read would not wait. Asking in a tick counts as using the socket.
    [[nodiscard]] bool isReadable() const;
    /// Whether a write is worth trying. Asking in a tick counts as using the socket.
    [[nodiscard]] bool isWritable() const { return readyOrClosed(isOpen() ? source_.get() : nullptr, output); }

    /// Whether epoll has reported that the peer will send nothing more. Asking in a tick counts as using the socket.
    [[nodiscard]] bool peerHasHungUp() const {
        return readyOrClosed(isOpen() ? source_.get() : nullptr, &SourceState::hangUp);
    }
    /// Null for none.
    void setListener(InputListener* listener) noexcept { source_->listener = listener; }

    /// Has `inputSince` kept from now on. It starts out as `since`.
    void timeInput(Clock::time_point since) noexcept {
        source_->timesInput = true;
        source_->inputSince = since;
    }
    /// When epoll last reported input that ended a silence.
    [[nodiscard]] Clock::time_point inputSince() const noexcept { return source_->inputSince; }

    /// False if a system call is known to give EAGAIN.
    [[nodiscard]] bool isWorthTrying(Direction direction) const noexcept { return (*source_.*direction).ready; }
    /// Those that wait until the direction is worth trying.
    [[nodiscard]] WaitQueue& waiters(Direction direction) const noexcept { return (*source_.*direction).waiters; }

    /// A system call gave EAGAIN.
    void markNotReady(Direction direction) noexcept {
        (*source_.*direction).ready = false;
        if (direction == input) presumed_ = false;
    }

    /// A read of a stream took `count` bytes, and had room for `room`.
    void recordRead(std::size_t count, std::size_t room) noexcept {
        // A short read from TCP has emptied the socket, which saves the call that would say so. A short read proves
        // nothing once a hang-up has come with the data, nor on a Unix socket, where ancillary data ends a read early.
        const bool emptied = kind_ == SocketKind::Tcp && count != 0 && count < room && !source_->exceptional;
        source_->input.ready = !emptied;
        presumed_ = !emptied;
    }

    /// Makes the next call in `direction` ask the kernel, and wakes those that wait. It is for a last try before giving
    /// up, since the kernel may know more than epoll has reported so far.
    void askKernelAgain(Direction direction) noexcept;

    /// Makes the input `Empty` although some may be left, for a reader that lets others run. No edge need come for what
    /// is left, so the reader must arrange a call of `resumeInput`.
    void postponeInput() noexcept { markNotReady(input); }
    /// Makes postponed input `Reported`, and wakes those that wait. The kernel is not asked, since the input may be in
    /// the reader's own buffer by now.
    void resumeInput() noexcept { source_->input.set(); }

    /// Has reads take `bytes` before they go to the kernel: what another shard read from this connection and left.
    void putBack(std::string_view bytes);
    [[nodiscard]] std::string_view putBackBytes() const noexcept { return putBack_ ? putBack_->view() : ""; }
    /// Moves the first of those bytes into `buffer`, and gives the count. Counts as using a ready socket.
    [[nodiscard]] std::size_t readPutBack(std::span<char> buffer) noexcept;

private:
    std::unique_ptr<SourceState> source_; ///< Null once closed.
    std::unique_ptr<ByteQueue> putBack_;  ///< Null if it would be empty, since a parked connection should be small.
    SocketKind kind_ = SocketKind::Tcp;
    mutable bool presumed_ = true; ///< Tells `Presumed` from `Reported`.
};

} // namespace pinwheel::detail
