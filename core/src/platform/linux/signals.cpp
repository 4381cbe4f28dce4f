#include <pinwheel/core/signals.hpp>

#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/source.hpp>

#include <fmt/format.h>

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace pinwheel {
namespace detail {
namespace {

/// Both are sequentially consistent: a handler counts itself in and then reads the pipe, while an owner clears the pipe
/// and then reads the count. So no handler writes to a descriptor that has been closed.
struct Route {
    std::atomic<int> pipe = -1;
    std::atomic<int> handlersInside = 0;

    // Written before the handler is installed.
    std::atomic<pid_t> owner = 0;
    struct sigaction previous{};
};
constinit std::array<Route, NSIG> routes;

void forward(int number) {
    const int savedErrno = errno;
    Route& route = routes[static_cast<std::size_t>(number)];
    ++route.handlersInside;
    const int pipe = route.pipe;
    if (route.owner != getpid()) { // a child that has not come to `dropClaimsInChild`, or never will
        sigaction(number, &route.previous, nullptr);
        (void)raise(number);
    } else if (pipe >= 0) {
        const auto byte = static_cast<unsigned char>(number);
        [[maybe_unused]] const auto dropsIfFull = write(pipe, &byte, 1);
    }
    --route.handlersInside;
    errno = savedErrno;
}

/// A forked child inherits the handlers, and the pipes to its parent.
void dropClaimsInChild() noexcept {
    for (int number = 1; number < NSIG; ++number) {
        Route& route = routes[static_cast<std::size_t>(number)];
        if (route.pipe.exchange(-1) >= 0) sigaction(number, &route.previous, nullptr);
        route.handlersInside = 0;
    }
}

} // namespace

/// One signal, sent to a pipe for as long as this lives.
class SignalClaim : NonCopyable {
public:
    SignalClaim(int number, int pipe) : number_{number} {
        static std::once_flag registered;
        std::call_once(registered, pthread_atfork, nullptr, nullptr, dropClaimsInChild);

        struct sigaction previous{};
        if (number < 1 || number >= NSIG || number == SIGKILL || number == SIGSTOP ||
            sigaction(number, nullptr, &previous) != 0) {
            throw std::invalid_argument{fmt::format("{} is not a signal that can be caught", number)};
        }
        if (int unclaimed = -1; !route().pipe.compare_exchange_strong(unclaimed, pipe)) {
            throw std::invalid_argument{fmt::format("signal {} is received elsewhere; use one Signals for it", number)};
        }
        route().owner = getpid();
        route().previous = previous;

        struct sigaction action{};
        action.sa_handler = forward;
        action.sa_flags = SA_RESTART | SA_ONSTACK;
        sigaction(number, &action, nullptr);
    }

    ~SignalClaim() {
        sigaction(number_, &route().previous, nullptr);
        route().pipe = -1;
        while (route().handlersInside != 0) std::this_thread::yield();
    }

private:
    [[nodiscard]] Route& route() const noexcept { return routes[static_cast<std::size_t>(number_)]; }

    int number_;
};

} // namespace detail

class Signals::Pipe {
public:
    detail::Descriptor readEnd;
    detail::Descriptor writeEnd;
    Source source;
    std::list<detail::SignalClaim> claims;
};

Signals::Signals(std::initializer_list<int> numbers) : pipe_{std::make_unique<Pipe>()} {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) != 0) {
        throw std::system_error{detail::systemError(errno), "cannot make a pipe for signals"};
    }
    pipe_->readEnd = detail::Descriptor{ends[0]};
    pipe_->writeEnd = detail::Descriptor{ends[1]};
    Result<Source> source = registerSource(ends[0]);
    if (!source) throw std::system_error{source.error(), "cannot wait for signals"};
    pipe_->source = std::move(*source);
    for (const int number : numbers) pipe_->claims.emplace_back(number, ends[1]);
}

Signals::Signals(Signals&&) noexcept = default;
Signals& Signals::operator=(Signals&&) noexcept = default;
Signals::~Signals() = default;

Result<std::optional<int>> Signals::tryReceive() {
    unsigned char number = 0;
    if (read(pipe_->readEnd.get(), &number, 1) == 1) {
        detail::noteReady();
        return number;
    }
    pipe_->source.unsetReadable();
    return std::nullopt;
}

Result<int> Signals::receive(Deadline deadline) {
    detail::requireFiber("Signals::receive");
    for (;;) {
        if (const std::optional<int> number = *tryReceive()) return *number;
        if (const Result<void> woken = pipe_->source.waitReadable(deadline); !woken) return failure(woken.error());
    }
}

bool Signals::isReadable() const {
    int waiting = 0;
    if (ioctl(pipe_->readEnd.get(), FIONREAD, &waiting) != 0 || waiting == 0) pipe_->source.unsetReadable();
    return pipe_->source.isReadable();
}

} // namespace pinwheel
