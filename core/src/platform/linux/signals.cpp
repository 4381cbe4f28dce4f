// A handler may run on any thread, so it only writes the signal's number into a pipe, which a reactor reads.

#include "platform/linux/linux_platform.hpp"

#include "platform/signal_rules.hpp"

#include <pinwheel/core/detail/non_copyable.hpp>

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>

namespace pinwheel::detail {
namespace {

/// Where one signal goes.
///
/// A handler counts itself in and then reads `pipe`, while an owner clears `pipe` and then reads the count. Both
/// fields are sequentially consistent, so no handler writes to a descriptor that has been closed.
struct SignalRoute {
    std::atomic<int> pipe = -1;
    std::atomic<int> handlersInside = 0;

    // Written before the handler is installed.
    std::atomic<pid_t> owner = 0;
    struct sigaction previous{};
};
constinit std::array<SignalRoute, NSIG> signalRoutes;

SignalRoute& routeOf(int number) noexcept { return signalRoutes[static_cast<std::size_t>(number)]; }

void forwardSignal(int number) {
    const int savedErrno = errno;
    SignalRoute& route = routeOf(number);
    ++route.handlersInside;
    const int pipe = route.pipe;
    const bool inForkedChild = route.owner != getpid(); // which has not come to `dropClaimsInChild`, or never will
    if (inForkedChild) {
        sigaction(number, &route.previous, nullptr);
        (void)raise(number); // the number is valid, so it cannot fail
    } else if (pipe >= 0) {
        const auto byte = static_cast<unsigned char>(number);
        [[maybe_unused]] const auto dropsIfFull = write(pipe, &byte, 1);
    }
    --route.handlersInside;
    errno = savedErrno;
}

/// A forked child inherits the handlers and the pipes, which would send its signals to its parent.
void dropClaimsInChild() noexcept {
    for (int number = 1; number < NSIG; ++number) {
        SignalRoute& route = routeOf(number);
        const int pipe = route.pipe.exchange(-1);
        if (pipe >= 0) sigaction(number, &route.previous, nullptr);
        route.handlersInside = 0;
    }
}

/// Throws `std::invalid_argument` unless the signal can be caught.
struct sigaction dispositionOf(int number) {
    struct sigaction disposition{};
    if (canBeCaught(number) && sigaction(number, nullptr, &disposition) == 0) return disposition;
    refuseUncatchableSignal(number);
}

/// Sends one signal to a pipe, for as long as the claim lives.
class SignalClaim : NonCopyable {
public:
    SignalClaim(int number, int pipe) : number_{number} {
        static std::once_flag registered;
        std::call_once(registered, pthread_atfork, nullptr, nullptr, dropClaimsInChild);

        const struct sigaction previous = dispositionOf(number);
        SignalRoute& route = routeOf(number);
        int unclaimed = -1;
        const bool claimed = route.pipe.compare_exchange_strong(unclaimed, pipe);
        if (!claimed) refuseClaimedSignal(number);
        route.owner = getpid();
        route.previous = previous;

        struct sigaction action{};
        action.sa_handler = forwardSignal;
        action.sa_flags = SA_RESTART | SA_ONSTACK;
        sigaction(number, &action, nullptr);
    }

    ~SignalClaim() {
        SignalRoute& route = routeOf(number_);
        sigaction(number_, &route.previous, nullptr);
        route.pipe = -1;
        while (route.handlersInside != 0) std::this_thread::yield();
    }

private:
    int number_;
};

class SignalPipe final : public SignalQueue {
public:
    explicit SignalPipe(std::span<const int> numbers) {
        std::array<int, 2> ends{};
        const Result<void> made = checked(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC));
        if (!made) throw std::system_error{made.error(), "cannot make a pipe for signals"};
        readEnd_ = Descriptor{ends[0]};
        writeEnd_ = Descriptor{ends[1]};
        for (const int number : numbers) claims_.emplace_back(number, writeEnd_.get());
    }

    int fd() const noexcept override { return readEnd_.get(); }

    bool empty() const noexcept override {
        int queued = 0;
        ioctl(readEnd_.get(), FIONREAD, &queued);
        return queued == 0;
    }

    std::optional<int> tryPop() noexcept override {
        unsigned char number = 0;
        const ssize_t count = read(readEnd_.get(), &number, 1);
        if (count != 1) return std::nullopt;
        return number;
    }

private:
    Descriptor readEnd_;
    Descriptor writeEnd_;
    std::list<SignalClaim> claims_; ///< Last, so that the handlers have left before the pipe closes.
};

} // namespace

std::unique_ptr<SignalQueue> LinuxPlatform::catchSignals(std::span<const int> numbers) {
    return std::make_unique<SignalPipe>(numbers);
}

} // namespace pinwheel::detail
