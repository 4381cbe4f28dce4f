#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/source.hpp>
#include <pinwheel/net/address.hpp>

#include <cerrno>
#include <concepts>
#include <optional>

namespace pinwheel::detail {

/// Known even after a reset.
[[nodiscard]] Address peerAddressOf(int fd) noexcept;
/// What the kernel has received, and nobody has read yet.
[[nodiscard]] std::size_t unreadBytesOf(int fd) noexcept;
/// What the kernel has taken, and not yet sent.
[[nodiscard]] std::size_t unsentBytesOf(int fd) noexcept;
/// Of a TCP socket: what is unsent, and what is sent but not yet acknowledged.
[[nodiscard]] std::size_t unacknowledgedBytesOf(int fd) noexcept;
/// Resets a TCP connection at once, and drops what is unsent. The descriptor stays open.
[[nodiscard]] Result<void> resetConnection(int fd) noexcept;

/// A non-blocking socket, registered once with this thread's reactor, and the two ways to call the kernel on it.
class Socket {
public:
    /// A closed socket.
    Socket() = default;
    Socket(Socket&&) noexcept = default;
    Socket& operator=(Socket other) noexcept {
        (void)release();
        fd_ = std::move(other.fd_);
        state_ = std::move(other.state_);
        return *this;
    }
    ~Socket() { deregisterAndOrphan(std::move(state_)); }

    /// Registers it, and guesses that it is ready both ways.
    [[nodiscard]] static Result<Socket> adopt(Descriptor fd);
    /// A new socket, not yet registered, of the address's family.
    [[nodiscard]] static Result<Descriptor> create(const Address& address, int type) noexcept;

    /// Leaves epoll, ends all waits with `Error::Closed`, and gives up the descriptor.
    [[nodiscard]] Descriptor release() noexcept {
        deregister(std::move(state_));
        return std::move(fd_);
    }

    /// -1 once closed.
    [[nodiscard]] int fd() const noexcept { return fd_.get(); }

    /// Null once closed.
    [[nodiscard]] SourceState* state() const noexcept {
        if (state_) state_->threadChecker.check("a socket");
        return state_.get();
    }

    [[nodiscard]] bool isReady(Direction direction) const { return readyOrClosed(state(), direction); }

    [[nodiscard]] Address localAddress() const noexcept;
    [[nodiscard]] Address peerAddress() const noexcept { return peerAddressOf(fd()); }

    /// Makes the system call `call(fd)` unless it is known that it would block. Gives what it returned; nothing for
    /// "would block".
    template <std::invocable<int> F>
    [[nodiscard]] Result<std::optional<std::size_t>> attempt(Direction direction, F call) {
        SourceState* source = state();
        if (source == nullptr) return failure(Error::Closed);
        Readiness& readiness = source->*direction;
        while (readiness.ready) {
            const auto returned = call(fd_.get());
            const int error = returned < 0 ? errno : 0;
            readiness.ready = error != EAGAIN;
            if (error == EAGAIN || error == EINTR) continue;
            noteReady();
            if (error != 0) return failure(systemError(error));
            return static_cast<std::size_t>(returned);
        }
        noteWouldBlock(readiness.waiters);
        return std::nullopt;
    }

    /// Turns a `try...` call, which gives a `Result<std::optional<T>>`, into its waiting form. The call may change
    /// `wanted`. Yielding for fairness is left to the caller.
    template <std::invocable F>
    [[nodiscard]] auto retryUntilReady(const Direction& wanted, Deadline deadline, const char* what, F tryCall)
        -> Result<typename ValueOf<F>::value_type::value_type> {
        bool isLastTry = false;
        for (;;) {
            auto result = tryCall();
            if (!result) return failure(result.error());
            if (*result) return std::move(**result);
            if (isLastTry) return failure(std::errc::timed_out);

            const Direction direction = wanted;
            const Result<void> woken = (*state_.*direction).waiters.wait(deadline, what);
            if (woken) continue;
            if (direction == input || woken.error() != std::errc::timed_out) return failure(woken.error());
            // Epoll tells of room only once there is a good deal of it, so a slow reader may have made some unseen.
            isLastTry = true;
            if (state_) state_->output.set();
        }
    }

private:
    Descriptor fd_;
    std::unique_ptr<SourceState> state_;
};

/// `setsockopt`, for the options that take an int.
Result<void> setOption(int fd, int level, int name, int value) noexcept;

} // namespace pinwheel::detail
