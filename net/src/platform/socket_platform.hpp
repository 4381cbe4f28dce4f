#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/net/address.hpp>

#include <sys/socket.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

/// Sockets, servers and TLS should run unchanged on a network other than the kernel's. So they reach the kernel only
/// through this interface, and so does OpenSSL, whose BIO reads and writes a TcpStream.
///
/// A call that gives an `int` or an `ssize_t` works as its system call does: on failure it gives -1 and sets `errno`.
/// Every descriptor is closed on `exec`, and every socket is non-blocking. Closing and polling descriptors belong to
/// core's platform. No call blocks unless it says so. Any thread.
class SocketPlatform {
public:
    /// The bytes that the kernel holds for a connection.
    enum class Queue : std::uint8_t {
        Unread,         ///< Received, and not yet read.
        Unsent,         ///< Written, and not yet sent.
        Unacknowledged, ///< Unsent, or sent and not yet acknowledged.
    };

    // Making and ending connections.
    [[nodiscard]] virtual int socket(int family, int type) noexcept = 0;
    [[nodiscard]] virtual int bind(int fd, const Address& address) noexcept = 0;
    [[nodiscard]] virtual int listen(int fd, int backlog) noexcept = 0;
    [[nodiscard]] virtual int accept(int fd) noexcept = 0;
    [[nodiscard]] virtual int connect(int fd, const Address& address) noexcept = 0;
    [[nodiscard]] virtual int shutdownWrite(int fd) noexcept = 0;
    /// Resets a TCP connection, and leaves its descriptor open.
    [[nodiscard]] virtual int reset(int fd) noexcept = 0;

    // Sockets of another process.
    /// Makes a descriptor non-blocking, and closed on `exec`.
    [[nodiscard]] virtual int adopt(int fd) noexcept = 0;
    /// The value of `LISTEN_FDS`. Null unless `LISTEN_PID` names this process.
    [[nodiscard]] virtual const char* listenFds() noexcept = 0;

    // `recv`, `send`, `sendmsg`, `recvmmsg` and `sendmmsg`. None raises SIGPIPE.
    [[nodiscard]] virtual ssize_t receive(int fd, std::span<char> buffer) noexcept = 0;
    [[nodiscard]] virtual ssize_t send(int fd, std::string_view bytes) noexcept = 0;
    [[nodiscard]] virtual ssize_t sendMessage(int fd, const msghdr& message) noexcept = 0;
    [[nodiscard]] virtual int receiveMessages(int fd, std::span<mmsghdr> messages) noexcept = 0;
    [[nodiscard]] virtual int sendMessages(int fd, std::span<mmsghdr> messages) noexcept = 0;

    /// `send` with `MSG_MORE`: TCP may hold the last bytes back until the next send, the shutdown, or 200 ms.
    [[nodiscard]] virtual ssize_t sendAheadOfMore(int fd, std::string_view bytes) noexcept = 0;

    /// As `receive`, for TCP only: a Unix socket would take in the descriptors that its peer sends. If the socket has
    /// `SO_TIMESTAMPNS`, and the kernel knows, `age` gets how long ago the last of the bytes reached this machine.
    [[nodiscard]] virtual ssize_t receiveWithAge(int fd, std::span<char> buffer,
                                                 std::optional<Duration>& age) noexcept = 0;

    /// `sendfile`, from the descriptor `file` of core's platform. It raises no SIGPIPE either. It blocks for the disk
    /// unless the range is in the page cache.
    [[nodiscard]] virtual ssize_t sendFile(int fd, int file, std::uint64_t offset, std::size_t length) noexcept = 0;

    // `getsockopt` and `setsockopt`.
    [[nodiscard]] virtual int getOption(int fd, int level, int name, void* value, socklen_t size) noexcept = 0;
    [[nodiscard]] virtual int setOption(int fd, int level, int name, const void* value, socklen_t size) noexcept = 0;

    // `getsockname` and `getpeername`. They give no address on failure.
    [[nodiscard]] virtual Address localAddress(int fd) noexcept = 0;
    [[nodiscard]] virtual Address peerAddress(int fd) noexcept = 0;

    /// Zero for a socket that keeps no such count.
    [[nodiscard]] virtual std::size_t queuedBytes(int fd, Queue queue) noexcept = 0;

    /// The addresses of a host name, best first. Blocks until the resolver answers.
    [[nodiscard]] virtual Result<std::vector<Address>> lookUp(const std::string& host, std::uint16_t port) = 0;
    /// The number of a network interface, such as `eth0`. Zero if there is no such interface.
    [[nodiscard]] virtual unsigned interfaceIndex(const std::string& name) noexcept = 0;

    // The files of Unix sockets.
    [[nodiscard]] virtual Result<std::string> absolutePath(std::string_view path) = 0;
    /// Zero unless the file at `path` is a socket.
    [[nodiscard]] virtual ino_t socketInode(const std::string& path) noexcept = 0;
    /// Leaves a file that cannot be removed.
    virtual void removeFile(const std::string& path) noexcept = 0;

    /// A descriptor that does nothing but count against the process's limit.
    [[nodiscard]] virtual int openSpareDescriptor() noexcept = 0;

    /// At most 256 bytes that no peer can predict, for a WebSocket client's keys and masks.
    virtual void fillWithRandomBytes(std::span<std::uint8_t> bytes) noexcept = 0;

protected:
    ~SocketPlatform() = default;
};

/// Never null. Each thread starts with the kernel's.
extern thread_local constinit SocketPlatform* thisSocketPlatform [[gnu::tls_model("initial-exec")]];

[[nodiscard]] inline SocketPlatform& socketPlatform() noexcept { return *thisSocketPlatform; }

} // namespace pinwheel::detail
