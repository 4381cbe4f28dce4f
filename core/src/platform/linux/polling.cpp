#include "platform/linux/linux_platform.hpp"

#include <pinwheel/core/detail/diag/misuse.hpp>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

namespace pinwheel::detail {
namespace {

constinit std::atomic<std::uint64_t> failedEventFdWrites = 0; ///< Orders nothing.

class Epoll final : public Poller {
public:
    explicit Epoll(bool usePwait2)
        : fd_{Descriptor::orThrow(epoll_create1(EPOLL_CLOEXEC), "cannot make an epoll instance")},
          usePwait2_{usePwait2} {}

    Result<void> add(int fd, Interest interest, void* token) noexcept override {
        epoll_event event{.events = EPOLLET | EPOLLIN, .data = {.ptr = token}};
        if (interest == Interest::InputAndOutput) event.events |= EPOLLOUT | EPOLLRDHUP | EPOLLPRI;
        return checked(epoll_ctl(fd_.get(), EPOLL_CTL_ADD, fd, &event));
    }

    void remove(int fd) noexcept override { epoll_ctl(fd_.get(), EPOLL_CTL_DEL, fd, nullptr); }

    Batch wait(Duration timeout) noexcept override {
        const int count = fetch(timeout);
        if (count < 0 && errno != EINTR) {
            misuse("the reactor's epoll descriptor", "failed: " + systemError(errno).message());
        }
        if (count < 0) return {.events = {}, .complete = false};

        std::transform(fetched_.begin(), fetched_.begin() + count, events_.begin(), decode);
        return {.events = std::span{events_}.first(static_cast<std::size_t>(count)), .complete = count < capacity};
    }

private:
    static constexpr int capacity = 256;

    static Event decode(const epoll_event& event) noexcept {
        const bool failed = (event.events & (EPOLLERR | EPOLLHUP)) != 0;
        const bool hungUp = failed || (event.events & EPOLLRDHUP) != 0;
        const bool exceptional = hungUp || (event.events & EPOLLPRI) != 0;
        return {.token = event.data.ptr,
                .readable = exceptional || (event.events & EPOLLIN) != 0,
                .writable = failed || (event.events & EPOLLOUT) != 0,
                .exceptional = exceptional,
                .hungUp = hungUp};
    }

    /// Fills `fetched_`, and returns as `epoll_wait` does.
    int fetch(Duration timeout) noexcept {
        if (timeout == Duration::zero()) return epoll_wait(fd_.get(), fetched_.data(), capacity, 0);
        if (timeout == Duration::max()) return epoll_wait(fd_.get(), fetched_.data(), capacity, -1);

        const timespec limit = toTimespec(timeout);
        if (usePwait2_) {
            const auto count = syscall(SYS_epoll_pwait2, fd_.get(), fetched_.data(), capacity, &limit, nullptr, 0);
            if (count >= 0 || (errno != ENOSYS && errno != EPERM)) return static_cast<int>(count);
            usePwait2_ = false; // a kernel before 5.11, or a system-call filter
        }
        // epoll_wait would round the timeout to milliseconds, so ppoll does the sleeping.
        pollfd self{fd_.get(), POLLIN, 0};
        const int ready = ppoll(&self, 1, &limit, nullptr);
        if (ready <= 0) return ready;
        return epoll_wait(fd_.get(), fetched_.data(), capacity, 0);
    }

    Descriptor fd_;
    bool usePwait2_;
    std::array<epoll_event, capacity> fetched_;
    std::array<Event, capacity> events_;
};

} // namespace

std::unique_ptr<Poller> LinuxPlatform::makePoller(bool useEpollPwait2) {
    return std::make_unique<Epoll>(useEpollPwait2);
}

Descriptor LinuxPlatform::makeEventFd() {
    return Descriptor::orThrow(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd");
}

void LinuxPlatform::signalEventFd(int fd) noexcept {
    const bool failed = eventfd_write(fd, 1) != 0; // on a real eventfd, it could only after 2^64 writes
    if (failed) failedEventFdWrites.fetch_add(1, std::memory_order_relaxed);
}

std::uint64_t strayWakeUps() noexcept { return failedEventFdWrites.load(std::memory_order_relaxed); }

bool LinuxPlatform::isReadableNow(int fd) noexcept {
    pollfd wanted{fd, POLLIN, 0};
    return poll(&wanted, 1, 0) != 0;
}

void LinuxPlatform::close(int fd) noexcept {
    ::close(fd); // Linux frees the number even on EINTR, so a retry could close another thread's descriptor
}

} // namespace pinwheel::detail
