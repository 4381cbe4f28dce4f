#include "io/source_poller.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace pinwheel::detail {
namespace {

constexpr std::uint32_t failed = EPOLLERR | EPOLLHUP;

void mark(SourceState& source, std::uint32_t events) noexcept {
    if ((events & (failed | EPOLLRDHUP | EPOLLPRI)) != 0) source.exceptional = true;
    if ((events & (failed | EPOLLRDHUP | EPOLLPRI | EPOLLIN)) != 0) source.input.set();
    if ((events & (failed | EPOLLOUT)) != 0) source.output.set();
}

} // namespace

Epoll::Epoll(bool usePwait2)
    : fd_{Descriptor::orThrow(epoll_create1(EPOLL_CLOEXEC), "cannot make an epoll instance")}, usePwait2_{usePwait2} {}

Result<void> Epoll::add(int fd, std::uint32_t events, SourceState* source) noexcept {
    epoll_event event{.events = events | EPOLLET, .data = {.ptr = source}};
    if (epoll_ctl(fd_.get(), EPOLL_CTL_ADD, fd, &event) != 0) return failure(systemError(errno));
    ++watched_;
    return {};
}

Result<void> Epoll::watch(SourceState& source) noexcept {
    const Result<void> added = add(source.fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLPRI, &source);
    if (added) sources_.push_back(source);
    return added;
}

Result<void> Epoll::watchForWakeUp(int fd) noexcept { return add(fd, EPOLLIN, nullptr); }

void Epoll::forget(int fd) noexcept {
    epoll_ctl(fd_.get(), EPOLL_CTL_DEL, fd, nullptr);
    --watched_;
}

int Epoll::fetch(Duration timeout) noexcept {
    const auto capacity = static_cast<int>(events_.size());
    if (timeout == Duration::zero()) return epoll_wait(fd_.get(), events_.data(), capacity, 0);
    if (timeout == Duration::max()) return epoll_wait(fd_.get(), events_.data(), capacity, -1);

    const timespec limit = toTimespec(timeout);
    if (usePwait2_) {
        const auto count = syscall(SYS_epoll_pwait2, fd_.get(), events_.data(), capacity, &limit, nullptr, 0);
        if (count >= 0 || (errno != ENOSYS && errno != EPERM)) return static_cast<int>(count);
        usePwait2_ = false; // a kernel before 5.11, or a system-call filter
    }
    // epoll_wait would round to milliseconds, so the sleep is ppoll's.
    pollfd self{fd_.get(), POLLIN, 0};
    const int ready = ppoll(&self, 1, &limit, nullptr);
    return ready <= 0 ? ready : epoll_wait(fd_.get(), events_.data(), capacity, 0);
}

Epoll::Found Epoll::wait(Duration timeout) noexcept {
    const int count = fetch(timeout);
    if (count < 0 && errno != EINTR)
        misuse("the reactor's epoll descriptor", "failed: " + systemError(errno).message());
    Found found{.complete = count >= 0 && count < std::ssize(events_)};
    for (const epoll_event& event : std::span{events_}.first(static_cast<std::size_t>(std::max(count, 0)))) {
        if (event.data.ptr == nullptr) {
            found.wakeUp = true;
        } else {
            mark(*static_cast<SourceState*>(event.data.ptr), event.events);
            ++found.sources;
        }
    }
    return found;
}

Epoll::Found Epoll::fetchAll() noexcept {
    // The kernel's list is first in, first out, and has each descriptor once. What follows that many came later.
    Found all;
    while (!all.complete && all.sources <= watched_) {
        const Found more = wait(Duration::zero());
        all.sources += more.sources;
        all.wakeUp |= more.wakeUp;
        all.complete = more.complete;
    }
    return all;
}

} // namespace pinwheel::detail
