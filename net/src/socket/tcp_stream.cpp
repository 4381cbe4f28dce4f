#include <pinwheel/net/tcp_stream.hpp>

#include "platform/socket_platform.hpp"
#include "socket/stream_access.hpp"

#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/net/resolve.hpp>

#include <algorithm>
#include <array>

namespace pinwheel {
namespace {

using detail::input;
using detail::output;
using detail::socketPlatform;

/// Sends the first pieces that are not empty, in one system call.
ssize_t sendPieces(int fd, std::span<const std::string_view> pieces) noexcept {
    constexpr std::size_t piecesPerCall = 32;
    std::array<iovec, piecesPerCall> vectors;
    msghdr message{.msg_iov = vectors.data()};
    for (const std::string_view piece : pieces) {
        if (piece.empty()) continue;
        vectors[message.msg_iovlen] = {const_cast<char*>(piece.data()), piece.size()};
        ++message.msg_iovlen;
        if (message.msg_iovlen == vectors.size()) break;
    }
    return socketPlatform().sendMessage(fd, message);
}

/// A Unix listener's full backlog refuses a non-blocking connect outright, and no event follows when the backlog has
/// room. So a timer paces the retries. Waits.
Result<void> beginConnect(int fd, const Address& address, Deadline deadline) {
    using namespace std::chrono_literals;
    Duration pause = 100us;
    for (;;) {
        const Result<void> begun = detail::checked(socketPlatform().connect(fd, address));
        if (begun || begun.error() == std::errc::operation_in_progress) return {};
        if (address.family() != Address::Family::Unix || begun.error() != std::errc::operation_would_block)
            return begun;
        if (detail::hasPassed(deadline)) return failure(std::errc::timed_out);
        sleepUntil(std::min(now() + pause, deadline.when()));
        pause = std::min<Duration>(pause * 2, 20ms);
    }
}

/// Being writable is only a hint, so the kernel is asked how the connect went. Gives 0, or -1 with `errno` set.
int connectOutcome(int fd) noexcept {
    int error = 0;
    if (socketPlatform().getOption(fd, SOL_SOCKET, SO_ERROR, &error, sizeof error) != 0) return -1;
    if (error == 0 && socketPlatform().peerAddress(fd).family() != Address::Family::None) return 0;
    errno = error != 0 ? error : EAGAIN;
    return -1;
}

/// The deadline for the next of `attempts`, so that an address that never answers leaves time for the others.
Deadline shareOfTime(Deadline deadline, std::size_t attempts) noexcept {
    const Deadline end = detail::earlierOf(deadline, detail::enclosingDeadline());
    if (attempts == 1 || end.isNever()) return deadline;
    const Clock::time_point start = now();
    return start + (std::max(end.when(), start) - start) / static_cast<Duration::rep>(attempts);
}

} // namespace

Result<TcpStream> detail::StreamAccess::open(DetachedConnection connection) {
    TcpStream stream;
    stream.socket_ = PINWHEEL_TRY(Socket::adopt(std::move(connection.fd), connection.kind));
    stream.socket_.readiness().putBack(connection.unread);
    return stream;
}

detail::DetachedConnection detail::detach(Socket& socket, std::string_view unread) {
    DetachedConnection connection{.kind = socket.readiness().kind(), .unread = std::string{unread}};
    connection.unread += socket.readiness().putBackBytes(); // left from an earlier move
    connection.fd = socket.release();
    return connection;
}

Result<TcpStream> TcpStream::connect(const Address& address, Deadline deadline) {
    constexpr const char* what = "TcpStream::connect";
    detail::maybeYieldBefore(what, detail::Cost::SystemCall);
    detail::Descriptor fd = PINWHEEL_TRY(detail::Socket::create(address, SOCK_STREAM));
    const detail::SocketKind kind = detail::streamKindOf(address);
    if (kind == detail::SocketKind::Tcp) detail::setNoDelay(fd.get());
    PINWHEEL_TRY(beginConnect(fd.get(), address, deadline));

    // An unconnected socket reports a hang-up, so the socket is registered only after the connect has begun.
    TcpStream stream = PINWHEEL_TRY(detail::StreamAccess::open({std::move(fd), kind}));
    detail::Socket& socket = stream.socket_;
    PINWHEEL_TRY(
        socket.retryUntilReady(output, deadline, what, [&] { return socket.attempt(output, connectOutcome); }));
    return stream;
}

Result<TcpStream> TcpStream::connect(std::string_view hostAndPort, Deadline deadline) {
    const std::vector<Address> addresses = PINWHEEL_TRY(resolve(hostAndPort, deadline));
    Result<TcpStream> stream;
    std::size_t attemptsLeft = addresses.size();
    for (const Address& address : addresses) {
        stream = connect(address, shareOfTime(deadline, attemptsLeft));
        if (stream) break;
        --attemptsLeft;
    }
    return stream;
}

Result<std::optional<std::size_t>> TcpStream::tryRead(std::span<char> buffer) {
    if (buffer.empty()) return 0;
    detail::SocketReadiness& readiness = socket_.readiness();
    if (!readiness.putBackBytes().empty()) [[unlikely]]
        return readiness.readPutBack(buffer);
    const auto count = socket_.attempt(input, [&](int fd) {
        return server_.watchesTransfers() ? server_.receive(socket_, buffer) : socketPlatform().receive(fd, buffer);
    });
    if (count && *count) readiness.recordRead(**count, buffer.size());
    return count;
}

Result<std::size_t> TcpStream::read(std::span<char> buffer, Deadline deadline) {
    constexpr const char* what = "TcpStream::read";
    detail::maybeYieldBefore(what, detail::Cost::SystemCall);
    return socket_.retryUntilReady(input, deadline, what, [&] { return tryRead(buffer); });
}

Result<std::optional<std::size_t>> TcpStream::tryWrite(std::span<const std::string_view> pieces) {
    if (writes_.failed()) return failure(std::errc::broken_pipe);
    const auto count = socket_.attempt(output, [&](int fd) {
        if (pieces.size() != 1) return sendPieces(fd, pieces);
        return moreFollows_ ? socketPlatform().sendAheadOfMore(fd, pieces[0]) : socketPlatform().send(fd, pieces[0]);
    });
    if (server_.watchesTransfers() && count && *count) server_.noteAnswer();
    return count;
}

Result<std::optional<std::size_t>> TcpStream::tryWrite(std::string_view bytes) {
    return tryWrite(std::span{&bytes, 1});
}

Result<std::size_t> TcpStream::write(std::span<const std::string_view> pieces, Deadline deadline) {
    constexpr const char* what = "TcpStream::write";
    const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
    return socket_.retryUntilReady(output, deadline, what, [&] { return tryWrite(pieces); });
}

Result<std::size_t> TcpStream::write(std::string_view bytes, Deadline deadline) {
    return write(std::span{&bytes, 1}, deadline);
}

Result<void> TcpStream::writeAll(std::span<const std::string_view> pieces, Deadline deadline) {
    constexpr const char* what = "TcpStream::writeAll";
    const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
    return writes_.guard([&]() -> Result<void> {
        std::size_t done = 0; // how many bytes of the first piece are written
        while (!pieces.empty()) {
            const auto tryWriteRest = [&] { return done == 0 ? tryWrite(pieces) : tryWrite(pieces[0].substr(done)); };
            const Result<std::size_t> count = socket_.retryUntilReady(output, deadline, what, tryWriteRest);
            if (!count) return failure(count.error());
            done += *count;
            while (!pieces.empty() && done >= pieces[0].size()) {
                done -= pieces[0].size();
                pieces = pieces.subspan(1);
            }
            if (!pieces.empty()) detail::maybeYieldBefore(what, detail::Cost::SystemCall);
        }
        return {};
    });
}

Result<void> TcpStream::writeAll(std::string_view bytes, Deadline deadline) {
    return writeAll(std::span{&bytes, 1}, deadline);
}

bool TcpStream::shouldShed() noexcept {
    if (!socket_.isOpen() || !server_.hasWaitedTooLong()) return false;
    detail::countShedRequest();
    return true;
}

Result<void> TcpStream::shutdownWrite(Deadline) {
    if (!socket_.isOpen()) return failure(Error::Closed);
    return detail::checked(socketPlatform().shutdownWrite(socket_.fd()));
}

void TcpStream::close() noexcept { socket_ = {}; }

} // namespace pinwheel
