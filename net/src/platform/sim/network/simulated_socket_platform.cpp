#include "platform/sim/network/simulated_socket_platform.hpp"

#include "platform/sim/disk/file_description.hpp"
#include "platform/sim/network/datagram_socket.hpp"
#include "platform/sim/network/unconnected_tcp_socket.hpp"
#include "platform/sim/network/unix_socket.hpp"

#include <algorithm>
#include <cstring>

namespace pinwheel::detail::sim {
namespace {

thread_local constinit Network* thisNetwork = nullptr;

/// What a system call would return, with `errno` set.
template <typename T>
ssize_t toReturned(const Result<T>& result) noexcept {
    if (!result) {
        errno = result.error().value();
        return -1;
    }
    if constexpr (std::is_void_v<T>) {
        return 0;
    } else {
        return static_cast<ssize_t>(*result);
    }
}

Result<std::shared_ptr<SimulatedSocket>> findSocket(const SystemCall& call, int fd) {
    auto socket = std::dynamic_pointer_cast<SimulatedSocket>(call.world.findDescription(fd));
    if (!socket) return systemFailure(EBADF);
    if (socket->isClosed()) return systemFailure(ECONNRESET); // its process has been killed
    return socket;
}

/// One system call on a socket. Unless `verb` is null, the log has it, if it did not only find that it would block.
template <std::invocable<SimulatedSocket&> F>
ValueOf<F, SimulatedSocket&> onSocket(int fd, const char* verb, F function) {
    const SystemCall call;
    const std::shared_ptr<SimulatedSocket> socket = PINWHEEL_TRY(findSocket(call, fd));
    auto result = function(*socket);
    const bool wouldBlock = !result && result.error().value() == EAGAIN;
    if (verb != nullptr && !wouldBlock && call.kernel.log.isOn()) {
        const std::string subject = findSocket(call, fd).value_or(socket)->describe();
        call.kernel.log("{} {} {}: {}", call.thread.fullName(), verb, subject, describeOutcome(result));
    }
    return result;
}

/// As `onSocket`, for a call that gives an `int`.
template <std::invocable<SimulatedSocket&> F>
int callOnSocket(int fd, const char* verb, F function) {
    return static_cast<int>(toReturned(onSocket(fd, verb, function)));
}

Result<void> installSuccessor(int fd, const SimulatedSocket::Successor& successor) noexcept {
    if (!successor) return failure(successor.error());
    if (*successor) thisWorld->descriptors().replace(fd, *successor);
    return {};
}

Result<std::shared_ptr<SimulatedSocket>> makeSocket(Host& host, int family, int type) {
    if (family == AF_UNIX && type == SOCK_STREAM) return std::make_shared<UnconnectedUnixSocket>(*thisNetwork, host);
    if (family != AF_INET && family != AF_INET6) return systemFailure(EAFNOSUPPORT);
    if (type == SOCK_STREAM) return std::make_shared<UnconnectedTcpSocket>(*thisNetwork, host, family);
    return std::make_shared<DatagramSocket>(*thisNetwork, host, family);
}

Result<int> openSocket(int family, int type) {
    const SystemCall call;
    if (call.process.isKilled) return systemFailure(ENETDOWN);
    return call.world.descriptors().add(call.process, PINWHEEL_TRY(makeSocket(call.process.host, family, type)));
}

/// No more than `limit` bytes.
std::string gather(const msghdr& message, std::size_t limit) {
    std::string bytes;
    for (const iovec& piece : std::span{message.msg_iov, message.msg_iovlen}) {
        bytes.append(static_cast<const char*>(piece.iov_base), std::min(piece.iov_len, limit - bytes.size()));
    }
    return bytes;
}

/// More than any socket takes in one call.
constexpr std::size_t longestMessage = std::size_t{1} << 20U;

void fillMessage(mmsghdr& message, const DatagramSocket::Datagram& datagram, int family) noexcept {
    msghdr& header = message.msg_hdr;
    const std::size_t count =
        datagram.bytes.copy(static_cast<char*>(header.msg_iov->iov_base), header.msg_iov->iov_len);
    message.msg_len = static_cast<unsigned>(count);
    header.msg_flags = count < datagram.bytes.size() ? MSG_TRUNC : 0;
    const Address sender = datagram.sender.toAddress(family);
    header.msg_namelen = std::min(header.msg_namelen, sender.size());
    std::memcpy(header.msg_name, sender.data(), header.msg_namelen);
}

/// Each message has one buffer.
Result<std::size_t> receiveDatagrams(DatagramSocket& socket, std::span<mmsghdr> messages) {
    const std::size_t most = socket.network.chooseLength(messages.size());
    std::size_t count = 0;
    do {
        fillMessage(messages[count], PINWHEEL_TRY(socket.takeDatagram()), socket.family);
        ++count;
    } while (count < most && socket.hasDatagram());
    return count;
}

/// As on Linux, an error is reported only if it comes before any datagram has been sent.
Result<std::size_t> sendDatagrams(DatagramSocket& socket, std::span<mmsghdr> messages) {
    std::size_t count = 0;
    for (mmsghdr& message : messages) {
        const msghdr& header = message.msg_hdr;
        const auto* name = static_cast<const sockaddr*>(header.msg_name);
        const Address destination = name != nullptr ? Address{name, header.msg_namelen} : Address{};
        const Result<void> sent = socket.sendTo(destination, gather(header, longestMessage));
        if (!sent && count == 0) return failure(sent.error());
        if (!sent) break;
        ++count;
    }
    return count;
}

Result<std::size_t> sendFromFile(SimulatedSocket& socket, int fd, std::uint64_t offset, std::size_t length) {
    const std::shared_ptr<FileDescription> file = PINWHEEL_TRY(FileDescription::find(*thisWorld, fd));
    std::string bytes(std::min(length, longestMessage), '\0');
    const std::size_t count = file->inode().contents.read(offset, bytes, /*isDirect=*/false);
    if (count == 0) return 0;
    bytes.resize(count);
    return socket.send(bytes);
}

/// It has no state, and works on the calling thread's host.
class SimulatedSocketPlatform final : public SocketPlatform {
public:
    int socket(int family, int type) noexcept override {
        return static_cast<int>(toReturned(openSocket(family, type)));
    }

    int bind(int fd, const Address& address) noexcept override {
        return callOnSocket(fd, "binds", [&](SimulatedSocket& socket) { return socket.bind(address); });
    }

    int listen(int fd, int backlog) noexcept override {
        return callOnSocket(fd, "listens on",
                            [&](SimulatedSocket& socket) { return installSuccessor(fd, socket.listen(backlog)); });
    }

    int accept(int fd) noexcept override {
        return callOnSocket(fd, "accepts on", [](SimulatedSocket& listener) -> Result<int> {
            return thisWorld->descriptors().add(*thisThread->process, PINWHEEL_TRY(listener.accept()));
        });
    }

    int connect(int fd, const Address& address) noexcept override {
        return callOnSocket(fd, "connects", [&](SimulatedSocket& socket) -> Result<void> {
            PINWHEEL_TRY(installSuccessor(fd, socket.connect(address)));
            if (socket.isTcp()) return systemFailure(EINPROGRESS);
            return {};
        });
    }

    int shutdownWrite(int fd) noexcept override {
        return callOnSocket(fd, "ends its output on", [](SimulatedSocket& socket) { return socket.shutdownWrite(); });
    }

    int reset(int fd) noexcept override {
        return callOnSocket(fd, "resets", [](SimulatedSocket& socket) { return socket.reset(); });
    }

    int adopt(int fd) noexcept override {
        return callOnSocket(fd, nullptr, [](SimulatedSocket&) { return Result<void>{}; }); // no socket ever blocks
    }

    const char* listenFds() noexcept override { return nullptr; }

    ssize_t receiveWithAge(int fd, std::span<char> buffer, std::optional<Duration>& age) noexcept override {
        return toReturned(onSocket(fd, "receives on", [&](SimulatedSocket& socket) {
            if (socket.settings.stampsInput) age = socket.network.timeline.now() - socket.lastArrival;
            return socket.receive(buffer);
        }));
    }

    ssize_t receive(int fd, std::span<char> buffer) noexcept override {
        return toReturned(onSocket(fd, "receives on", [&](SimulatedSocket& socket) { return socket.receive(buffer); }));
    }

    ssize_t send(int fd, std::string_view bytes) noexcept override {
        return toReturned(onSocket(fd, "sends on", [&](SimulatedSocket& socket) { return socket.send(bytes); }));
    }

    ssize_t sendAheadOfMore(int fd, std::string_view bytes) noexcept override { return send(fd, bytes); }

    ssize_t sendMessage(int fd, const msghdr& message) noexcept override {
        return send(fd, gather(message, longestMessage));
    }

    int receiveMessages(int fd, std::span<mmsghdr> messages) noexcept override {
        return callOnSocket(fd, "receives datagrams on", [&](SimulatedSocket& socket) {
            return receiveDatagrams(static_cast<DatagramSocket&>(socket), messages);
        });
    }

    int sendMessages(int fd, std::span<mmsghdr> messages) noexcept override {
        return callOnSocket(fd, "sends datagrams on", [&](SimulatedSocket& socket) {
            return sendDatagrams(static_cast<DatagramSocket&>(socket), messages);
        });
    }

    ssize_t sendFile(int fd, int file, std::uint64_t offset, std::size_t length) noexcept override {
        const auto sendRange = [&](SimulatedSocket& socket) { return sendFromFile(socket, file, offset, length); };
        return toReturned(onSocket(fd, "sends from a file on", sendRange));
    }

    int getOption(int fd, int level, int name, void* value, socklen_t size) noexcept override {
        return callOnSocket(fd, nullptr, [&](SimulatedSocket& socket) {
            return getSocketOption(socket, level, name, {static_cast<std::byte*>(value), size});
        });
    }

    int setOption(int fd, int level, int name, const void* value, socklen_t size) noexcept override {
        return callOnSocket(fd, nullptr, [&](SimulatedSocket& socket) {
            return setSocketOption(socket, level, name, {static_cast<const std::byte*>(value), size});
        });
    }

    Address localAddress(int fd) noexcept override {
        const auto ask = [](SimulatedSocket& socket) -> Result<Address> { return socket.localAddress(); };
        return onSocket(fd, nullptr, ask).value_or(Address{});
    }

    Address peerAddress(int fd) noexcept override {
        const auto ask = [](SimulatedSocket& socket) -> Result<Address> {
            return socket.isConnected() ? socket.peerAddress() : Address{};
        };
        return onSocket(fd, nullptr, ask).value_or(Address{});
    }

    std::size_t queuedBytes(int fd, Queue queue) noexcept override {
        const auto ask = [&](SimulatedSocket& socket) -> Result<std::size_t> { return socket.queuedBytes(queue); };
        return onSocket(fd, nullptr, ask).value_or(0);
    }

    Result<std::vector<Address>> lookUp(const std::string& host, std::uint16_t port) override {
        const SystemCall call;
        call.kernel.sleep(call.thread, call.kernel.choices.delayUpTo(thisNetwork->conditions.longestDelay), "a name");
        Result<std::vector<Address>> addresses = thisNetwork->lookUp(host, port);
        call.kernel.log("{} looks up {}: {}", call.process.name, host, describeOutcome(addresses));
        return addresses;
    }

    unsigned interfaceIndex(const std::string& name) noexcept override {
        if (name == "lo") return 1;
        return name == "eth0" ? 2 : 0;
    }

    Result<std::string> absolutePath(std::string_view path) override {
        return path.starts_with('/') ? std::string{path} : '/' + std::string{path};
    }

    ino_t socketInode(const std::string& path) noexcept override {
        const SystemCall call;
        const Result<std::shared_ptr<Inode>> file = call.process.host.disk.find(path);
        return file && (*file)->kind == Inode::Kind::Socket ? (*file)->number : 0;
    }

    void removeFile(const std::string& path) noexcept override {
        const SystemCall call;
        if (!call.process.isKilled) (void)call.process.host.disk.remove(path); // the contract is to leave it on failure
    }

    int openSpareDescriptor() noexcept override { return socket(AF_INET, SOCK_DGRAM); }

    void fillWithRandomBytes(std::span<std::uint8_t> bytes) noexcept override {
        const KernelEntry entry;
        for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(entry.kernel.choices.anyNumber());
    }
};

constinit SimulatedSocketPlatform socketPlatformOfSimulations;

} // namespace

void attachToNetwork(Network& network) noexcept {
    thisNetwork = &network;
    thisSocketPlatform = &socketPlatformOfSimulations;
}

} // namespace pinwheel::detail::sim
