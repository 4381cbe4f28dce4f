#include "platform/socket_platform.hpp"

#include "platform/linux/send_file.hpp"
#include "platform/resolver_error.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fcntl.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

namespace pinwheel::detail {
namespace {

/// `query` is `getsockname` or `getpeername`.
Address queryAddress(int fd, int (*query)(int, sockaddr*, socklen_t*)) noexcept {
    sockaddr_storage storage{};
    socklen_t size = sizeof storage;
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    if (query(fd, address, &size) != 0) return {};
    return {address, size};
}

unsigned long ioctlRequestFor(SocketPlatform::Queue queue) noexcept {
    switch (queue) {
    case SocketPlatform::Queue::Unread: return SIOCINQ;
    case SocketPlatform::Queue::Unsent: return SIOCOUTQNSD;
    case SocketPlatform::Queue::Unacknowledged: return SIOCOUTQ;
    }
    std::unreachable();
}

std::optional<Duration> ageOf(const msghdr& message) noexcept {
    const cmsghdr* header = CMSG_FIRSTHDR(&message);
    if (header == nullptr || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_TIMESTAMPNS)
        return std::nullopt;
    timespec stamp{};
    std::memcpy(&stamp, CMSG_DATA(header), sizeof stamp);
    const Duration arrival = std::chrono::seconds{stamp.tv_sec} + Duration{stamp.tv_nsec};
    // The stamp is of the wall clock, which may have been set back since.
    return std::max(std::chrono::system_clock::now().time_since_epoch() - arrival, Duration::zero());
}

class LinuxSocketPlatform final : public SocketPlatform {
public:
    int socket(int family, int type) noexcept override { return ::socket(family, type | newSocketFlags, 0); }
    int bind(int fd, const Address& address) noexcept override { return ::bind(fd, address.data(), address.size()); }
    int listen(int fd, int backlog) noexcept override { return ::listen(fd, backlog); }
    int accept(int fd) noexcept override { return accept4(fd, nullptr, nullptr, newSocketFlags); }
    int connect(int fd, const Address& address) noexcept override {
        return ::connect(fd, address.data(), address.size());
    }
    int shutdownWrite(int fd) noexcept override { return ::shutdown(fd, SHUT_WR); }
    int reset(int fd) noexcept override {
        const sockaddr nowhere{AF_UNSPEC, {}}; // connecting to this family dissolves the connection
        return ::connect(fd, &nowhere, sizeof nowhere);
    }

    int adopt(int fd) noexcept override {
        const int flags = fcntl(fd, F_GETFL);
        if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) != 0) return -1;
        return fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    const char* listenFds() noexcept override {
        const char* owner = secure_getenv("LISTEN_PID");
        if (owner == nullptr || parseNumber<pid_t>(trimmed(owner)) != getpid()) return nullptr;
        return secure_getenv("LISTEN_FDS");
    }

    ssize_t receive(int fd, std::span<char> buffer) noexcept override {
        return recv(fd, buffer.data(), buffer.size(), 0);
    }
    ssize_t receiveWithAge(int fd, std::span<char> buffer, std::optional<Duration>& age) noexcept override {
        iovec piece{buffer.data(), buffer.size()};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control;
        msghdr message{
            .msg_iov = &piece, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
        const ssize_t count = recvmsg(fd, &message, 0);
        if (count > 0) age = ageOf(message);
        return count;
    }
    ssize_t send(int fd, std::string_view bytes) noexcept override {
        return ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
    ssize_t sendAheadOfMore(int fd, std::string_view bytes) noexcept override {
        return ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_MORE);
    }
    ssize_t sendMessage(int fd, const msghdr& message) noexcept override { return sendmsg(fd, &message, MSG_NOSIGNAL); }
    int receiveMessages(int fd, std::span<mmsghdr> messages) noexcept override {
        return recvmmsg(fd, messages.data(), static_cast<unsigned>(messages.size()), 0, nullptr);
    }
    int sendMessages(int fd, std::span<mmsghdr> messages) noexcept override {
        return sendmmsg(fd, messages.data(), static_cast<unsigned>(messages.size()), MSG_NOSIGNAL);
    }
    ssize_t sendFile(int fd, int file, std::uint64_t offset, std::size_t length) noexcept override {
        return sendFileWithoutSigpipe(fd, file, offset, length);
    }

    int getOption(int fd, int level, int name, void* value, socklen_t size) noexcept override {
        return getsockopt(fd, level, name, value, &size);
    }
    int setOption(int fd, int level, int name, const void* value, socklen_t size) noexcept override {
        return setsockopt(fd, level, name, value, size);
    }

    Address localAddress(int fd) noexcept override { return queryAddress(fd, getsockname); }
    Address peerAddress(int fd) noexcept override { return queryAddress(fd, getpeername); }

    std::size_t queuedBytes(int fd, Queue queue) noexcept override {
        int count = 0;
        if (ioctl(fd, ioctlRequestFor(queue), &count) != 0) return 0;
        return static_cast<std::size_t>(count);
    }

    Result<std::vector<Address>> lookUp(const std::string& host, std::uint16_t port) override {
        const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
        addrinfo* first = nullptr;
        const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first);
        if (code != 0) return failure(code == EAI_SYSTEM ? systemError(errno) : resolverError(code));

        const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner{first, freeaddrinfo};
        std::vector<Address> addresses;
        for (const addrinfo* each = first; each != nullptr; each = each->ai_next)
            addresses.emplace_back(each->ai_addr, each->ai_addrlen);
        return addresses;
    }
    unsigned interfaceIndex(const std::string& name) noexcept override { return if_nametoindex(name.c_str()); }

    Result<std::string> absolutePath(std::string_view path) override {
        std::error_code error;
        const std::filesystem::path absolute = std::filesystem::absolute(path, error);
        if (error) return failure(error);
        return absolute.string();
    }
    ino_t socketInode(const std::string& path) noexcept override {
        struct stat status{};
        if (lstat(path.c_str(), &status) != 0) return 0;
        return S_ISSOCK(status.st_mode) ? status.st_ino : 0;
    }
    void removeFile(const std::string& path) noexcept override { unlink(path.c_str()); }

    int openSpareDescriptor() noexcept override { return eventfd(0, EFD_CLOEXEC); }

    void fillWithRandomBytes(std::span<std::uint8_t> bytes) noexcept override {
        if (getentropy(bytes.data(), bytes.size()) != 0)
            misuse("a WebSocket client", "needs the system call getrandom");
    }

private:
    static constexpr int newSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
};

/// Has no state and a trivial destructor, so static objects can use sockets before and after `main`.
constinit LinuxSocketPlatform linuxSocketPlatform;

} // namespace

thread_local constinit SocketPlatform* thisSocketPlatform = &linuxSocketPlatform;

} // namespace pinwheel::detail
