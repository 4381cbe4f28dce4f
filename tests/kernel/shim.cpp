#include "shim.hpp"

#include <pinwheel/core/detail/sched/context.hpp>

#include <netdb.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <random>
#include <ranges>
#include <utility>

namespace {

namespace shim = pinwheel::test::shim;

thread_local std::minstd_rand dice;

struct Answer : addrinfo {
    pinwheel::Address address;
};

template <typename... Args>
long countedCall(long number, Args... arguments) {
    ++(number == SYS_epoll_pwait ? shim::epollWaits : shim::socketCalls);
    if (shim::erratic && dice() % 3 == 0) {
        errno = EINTR;
        return -1;
    }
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
    if (const int error = shim::acceptError) {
        errno = error;
        return -1;
    }
    return static_cast<int>(countedCall(SYS_accept4, fd, address, size, flags));
}

int epoll_wait(int fd, epoll_event* events, int capacity, int timeout) {
    return static_cast<int>(countedCall(SYS_epoll_pwait, fd, events, capacity, timeout, nullptr, 0));
}

int eventfd_write(int fd, eventfd_t value) {
    ++shim::eventFdWrites;
    return write(fd, &value, sizeof value) == sizeof value ? 0 : -1;
}

int getaddrinfo(const char* name, const char*, const addrinfo*, addrinfo** first) {
    *first = nullptr;
    const std::vector<pinwheel::Address> addresses = shim::resolver.load()(name);
    for (const pinwheel::Address& address : addresses | std::views::reverse) {
        auto* answer = new Answer{{.ai_addrlen = address.size(), .ai_next = *first}, address};
        answer->ai_addr = const_cast<sockaddr*>(answer->address.data());
        *first = answer;
    }
    return *first != nullptr ? 0 : EAI_NONAME;
}

void freeaddrinfo(addrinfo* first) noexcept {
    while (first != nullptr) delete static_cast<Answer*>(std::exchange(first, first->ai_next));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)

#if !defined(PINWHEEL_ASAN) && !defined(PINWHEEL_TSAN)
[[gnu::noinline]] void* operator new(std::size_t size) {
    ++shim::allocations;
    if (!shim::allocationsAreExempt) {
        const std::int64_t left = shim::allocationsUntilFailure--;
        if (left <= 0 && left > -shim::allocationsToFail) throw std::bad_alloc{};
    }
    if (void* memory = std::malloc(size)) return memory;
    throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
#endif
