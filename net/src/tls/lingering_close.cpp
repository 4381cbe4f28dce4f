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
/// More than this is no message of TLS's own, but data that the peer should stop sending.
constexpr std::size_t mostDiscardedBytes = std::size_t{64} * 1024;

thread_local constinit std::size_t lingeringSockets = 0;

/// With `SO_LINGER`, the program has chosen for itself what a close does.
bool hasLingerOption(int fd) noexcept {
    linger option{};
    if (socketPlatform().getOption(fd, SOL_SOCKET, SO_LINGER, &option, sizeof option) != 0) return false;
    return option.l_onoff != 0;
}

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

    /// Waits.
    void awaitDelivery(Deadline deadline) {
        Result<Source> source = registerSource(socket_.get());
        if (!source) return;
        // A socket that is shut down for writing counts as writable at each event: when input comes, and when the peer
        // acknowledges the end of our output.
        while (discardInput() && unacknowledgedBytesOf(socket_.get()) != 0 && now() < deadline.when()) {
            source->unsetWritable();
            (void)source->waitWritable(deadline);
        }
    }

private:
    Descriptor socket_;
    std::size_t discarded_ = 0;
};

/// The function of a fiber that keeps one socket open.
class Lingerer {
public:
    Lingerer(ClosingSocket socket, bool delaysStop) noexcept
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
        } catch (const Cancelled&) {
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
    if (!closing.discardInput()) return;
    if (!options.dataInTransit && unsentBytesOf(fd) == 0) return;
    if (!hasReactor() || lingeringSockets == mostLingeringSockets || hasLingerOption(fd)) return;
    if (socketPlatform().shutdownWrite(fd) != 0) return;

    static constexpr Label label{WorkKind::Fiber, "TLS close"};
    const bool timePasses = !usesManualClock(); // nobody may advance a ManualClock in a stop
    try {
        startFiber(Lingerer{std::move(closing), options.delaysStop && timePasses}, {.label = &label});
        ++lingeringSockets;
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): with no fiber to be had, it closes at once
    }
}

} // namespace pinwheel::detail
