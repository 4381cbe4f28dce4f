#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/source.hpp>
#include <pinwheel/net/address.hpp>
#include <pinwheel/net/detail/socket/socket_readiness.hpp>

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

/// Streams, listeners and UDP sockets all try a system call, and wait if it would block. This is their common part: a
/// non-blocking socket, registered once with this thread's reactor, and those two steps.
class Socket {
public:
    /// A closed socket.
    Socket() = default;
    Socket(Socket&&) noexcept = default;
    Socket& operator=(Socket other) noexcept {
        readiness_ = std::move(other.readiness_); // first, since epoll must forget a descriptor while it is open
        fd_ = std::move(other.fd_);
        return *this;
    }

    /// A new socket of the address's family, not yet registered.
    [[nodiscard]] static Result<Descriptor> create(const Address& address, int type) noexcept;
    /// Registers `fd` with this thread's reactor.
    [[nodiscard]] static Result<Socket> adopt(Descriptor fd, SocketKind kind);
    /// As `adopt`, but after a failure `fd` is still open.
    [[nodiscard]] static Result<Socket> adoptOnSuccess(int fd, SocketKind kind);

    /// Leaves epoll, ends all waits with `Error::Closed`, and gives up the descriptor.
    [[nodiscard]] Descriptor release() noexcept {
        readiness_ = {};
        return std::move(fd_);
    }

    /// -1 once closed.
    [[nodiscard]] int fd() const noexcept { return fd_.get(); }
    [[nodiscard]] bool isOpen() const noexcept { return readiness_.isOpen(); }
    [[nodiscard]] SocketReadiness& readiness() noexcept { return readiness_; }
    [[nodiscard]] const SocketReadiness& readiness() const noexcept { return readiness_; }

    [[nodiscard]] Address localAddress() const noexcept;
    [[nodiscard]] Address peerAddress() const noexcept { return peerAddressOf(fd()); }

    /// Makes the system call `call(fd)`, unless that is known to block, and notes the outcome for a tick. Gives what
    /// the call returned, or nothing for "would block".
    template <std::invocable<int> F>
    [[nodiscard]] Result<std::optional<std::size_t>> attempt(Direction direction, F call) {
        if (!isOpen()) return failure(Error::Closed);
        while (readiness_.isWorthTrying(direction)) {
            const auto returned = call(fd_.get());
            const int error = returned < 0 ? errno : 0;
            if (error == EINTR) continue;
            if (error == EAGAIN) {
                readiness_.markNotReady(direction);
                break;
            }
            noteReady();
            if (error != 0) return failure(systemError(error));
            return static_cast<std::size_t>(returned);
        }
        noteWouldBlock(readiness_.waiters(direction));
        return std::nullopt;
    }

    /// Turns a `try...` call, which gives a `Result<std::optional<T>>`, into its waiting form. `tryCall` may change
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
            const Result<void> woken = readiness_.waiters(direction).wait(deadline, what);
            if (woken) continue;
            if (direction == input || woken.error() != std::errc::timed_out) return failure(woken.error());
            // Epoll reports room only once there is a good deal of it, so a slow peer may have made some unreported.
            isLastTry = true;
            if (isOpen()) readiness_.askKernelAgain(output);
        }
    }

private:
    Descriptor fd_;
    SocketReadiness readiness_; ///< After `fd_`, so that it leaves epoll before the descriptor closes.
};

/// The kind of a connection to or from `address`.
[[nodiscard]] inline SocketKind streamKindOf(const Address& address) noexcept {
    return address.family() == Address::Family::Unix ? SocketKind::UnixStream : SocketKind::Tcp;
}

/// `setsockopt`, for the options that take an int.
[[nodiscard]] Result<void> setOption(int fd, int level, int name, int value) noexcept;
/// Reports no failure, since a connection still works without `TCP_NODELAY`, only with more delay.
void setNoDelay(int fd) noexcept;

} // namespace pinwheel::detail
