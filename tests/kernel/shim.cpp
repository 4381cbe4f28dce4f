#include "shim.hpp"

#include <pinwheel/core/detail/context.hpp>

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <random>

namespace {

namespace shim = pinwheel::test::shim;

thread_local std::minstd_rand dice;

template <typename... Args>
long countedCall(long number, Args... arguments) {
    ++shim::ioCalls;
    if (shim::erratic && dice() % 3 == 0) return errno = EINTR, -1;
    return syscall(number, arguments...);
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

ssize_t recv(int fd, void* buffer, size_t size, int flags) {
    return countedCall(SYS_recvfrom, fd, buffer, size, flags, nullptr, nullptr);
}

ssize_t send(int fd, const void* bytes, size_t size, int flags) {
    return countedCall(SYS_sendto, fd, bytes, shim::erratic ? std::min<size_t>(size, 1 + dice() % 40) : size, flags,
                       nullptr, 0);
}

int accept4(int fd, sockaddr* address, socklen_t* size, int flags) {
    if (const int error = shim::acceptError) return errno = error, -1;
    return static_cast<int>(countedCall(SYS_accept4, fd, address, size, flags));
}

int epoll_wait(int fd, epoll_event* events, int capacity, int timeout) {
    return static_cast<int>(countedCall(SYS_epoll_pwait, fd, events, capacity, timeout, nullptr, 0));
}

int eventfd_write(int fd, eventfd_t value) {
    ++shim::eventFdWrites;
    return write(fd, &value, sizeof value) == sizeof value ? 0 : -1;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

#if !defined(PINWHEEL_ASAN) && !defined(PINWHEEL_TSAN)
[[gnu::noinline]] void* operator new(std::size_t size) {
    ++shim::allocations;
    if (void* memory = std::malloc(size)) return memory;
    throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
#endif
