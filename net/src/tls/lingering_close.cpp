#include "tls/lingering_close.hpp"

#include "platform/socket_platform.hpp"

#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/source.hpp>
#include <pinwheel/net/detail/socket/socket.hpp>

#include <array>

namespace pinwheel::detail {
namespace {

constexpr Duration longestLinger = std::chrono::seconds{10};
constexpr Duration longestLingerInStop = std::chrono::seconds{2};
constexpr std::size_t mostLingeringSockets = 256;
/// TLS's own messages are smaller than this. More input is data that the peer should stop sending.
constexpr std::size_t mostDiscardedBytes = std::size_t{64} * 1024;

thread_local constinit std::size_t lingeringSockets = 0;

/// With `SO_LINGER`, the program has chosen for itself what a close does.
bool hasLingerOption(int fd) noexcept {
    linger option{};
    if (socketPlatform().getOption(fd, SOL_SOCKET, SO_LINGER, &option, sizeof option) != 0) return false;
    return option.l_onoff != 0;
}

/// A socket whose input is of no use, and whose output may still be on its way.
class ClosingSocket {
public:
    explicit ClosingSocket(Descriptor socket) noexcept : socket_{std::move(socket)} {}

    /// False once there is no point in waiting: the peer has finished, has gone, or is sending data.
    bool discardInput() noexcept {
        std::array<char, 2048> scratch;
        while (discarded_ <= mostDiscardedBytes) {
            const ssize_t count = socketPlatform().receive(socket_.get(), scratch);
            if (count == 0) return false;
            if (count < 0 && errno != EINTR) return errno == EAGAIN;
            if (count > 0) discarded_ += static_cast<std::size_t>(count);
        }
        return false;
    }

    /// Returns once the peer has all of the output, or there is no point in waiting, or the deadline has come. Waits.
    void awaitDelivery(Deadline deadline) {
        Result<Source> source = registerSource(socket_.get());
        if (!source) return;
        // A socket that is shut down for writing counts as writable at each event: when input comes, and when the peer
        // acknowledges the end of our output.
        for (;;) {
            const bool worthWaiting = discardInput();
            if (!worthWaiting || unacknowledgedBytesOf(socket_.get()) == 0 || hasPassed(deadline)) return;
            source->unsetWritable();
            (void)source->waitWritable(deadline); // the next round sees a timeout for itself
        }
    }

private:
    Descriptor socket_;
    std::size_t discarded_ = 0;
};

/// The function of a fiber that keeps one socket open.
class LingeringFiber {
public:
    LingeringFiber(ClosingSocket socket, bool delaysStop) noexcept
        : socket_{std::move(socket)}, deadlineInStop_{delaysStop ? longestLingerInStop : Duration::zero()} {}

    void operator()() noexcept {
        try {
            linger();
        } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the socket closes early
        }
        --lingeringSockets;
    }

private:
    void linger() {
        try {
            socket_.awaitDelivery(longestLinger);
        } catch (const Cancelled&) { // the reactor stops
            const CancelShield shield;
            socket_.awaitDelivery(deadlineInStop_);
        }
    }

    ClosingSocket socket_;
    Deadline deadlineInStop_;
};

} // namespace

void lingeringClose(Descriptor socket, const LingerOptions& options) noexcept {
    const int fd = socket.get();
    ClosingSocket closing{std::move(socket)};
    const bool worthWaiting = closing.discardInput();
    if (!worthWaiting) return;
    if (!options.dataInTransit && unsentBytesOf(fd) == 0) return;
    if (!hasReactor() || lingeringSockets == mostLingeringSockets || hasLingerOption(fd)) return;
    const Result<void> halfClosed = checked(socketPlatform().shutdownWrite(fd));
    if (!halfClosed) return;

    static constexpr Label label{WorkKind::Fiber, "TLS close"};
    const bool timePasses = !usesManualClock(); // nobody may advance a ManualClock in a stop
    try {
        startFiber(LingeringFiber{std::move(closing), options.delaysStop && timePasses},
                   {.label = &label, .activity = label.activity()});
        ++lingeringSockets;
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): with no fiber, the socket closes at once
    }
}

} // namespace pinwheel::detail
