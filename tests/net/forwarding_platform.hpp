#pragma once

#include <platform/socket_platform.hpp>

#include <pinwheel/core/detail/non_copyable.hpp>

namespace pinwheel::test {

/// This thread's socket platform for as long as it lives. It passes every call on, so a test overrides only those that
/// it wants to count or refuse.
class ForwardingPlatform : public detail::SocketPlatform, detail::NonCopyable {
public:
    ForwardingPlatform() noexcept { detail::thisSocketPlatform = this; }
    virtual ~ForwardingPlatform() { detail::thisSocketPlatform = &next_; }

    int socket(int family, int type) noexcept override { return next_.socket(family, type); }
    int bind(int fd, const Address& address) noexcept override { return next_.bind(fd, address); }
    int listen(int fd, int backlog) noexcept override { return next_.listen(fd, backlog); }
    int accept(int fd) noexcept override { return next_.accept(fd); }
    int connect(int fd, const Address& address) noexcept override { return next_.connect(fd, address); }
    int shutdownWrite(int fd) noexcept override { return next_.shutdownWrite(fd); }
    int reset(int fd) noexcept override { return next_.reset(fd); }
    int adopt(int fd) noexcept override { return next_.adopt(fd); }
    const char* listenFds() noexcept override { return next_.listenFds(); }
    ssize_t receiveWithAge(int fd, std::span<char> buffer, std::optional<Duration>& age) noexcept override {
        return next_.receiveWithAge(fd, buffer, age);
    }
    ssize_t receive(int fd, std::span<char> buffer) noexcept override { return next_.receive(fd, buffer); }
    ssize_t send(int fd, std::string_view bytes) noexcept override { return next_.send(fd, bytes); }
    ssize_t sendAheadOfMore(int fd, std::string_view bytes) noexcept override {
        return next_.sendAheadOfMore(fd, bytes);
    }
    ssize_t sendMessage(int fd, const msghdr& message) noexcept override { return next_.sendMessage(fd, message); }
    int receiveMessages(int fd, std::span<mmsghdr> all) noexcept override { return next_.receiveMessages(fd, all); }
    int sendMessages(int fd, std::span<mmsghdr> all) noexcept override { return next_.sendMessages(fd, all); }
    ssize_t sendFile(int fd, int file, std::uint64_t offset, std::size_t length) noexcept override {
        return next_.sendFile(fd, file, offset, length);
    }
    int getOption(int fd, int level, int name, void* value, socklen_t size) noexcept override {
        return next_.getOption(fd, level, name, value, size);
    }
    int setOption(int fd, int level, int name, const void* value, socklen_t size) noexcept override {
        return next_.setOption(fd, level, name, value, size);
    }
    Address localAddress(int fd) noexcept override { return next_.localAddress(fd); }
    Address peerAddress(int fd) noexcept override { return next_.peerAddress(fd); }
    std::size_t queuedBytes(int fd, Queue queue) noexcept override { return next_.queuedBytes(fd, queue); }
    Result<std::vector<Address>> lookUp(const std::string& host, std::uint16_t port) override {
        return next_.lookUp(host, port);
    }
    unsigned interfaceIndex(const std::string& name) noexcept override { return next_.interfaceIndex(name); }
    Result<std::string> absolutePath(std::string_view path) override { return next_.absolutePath(path); }
    ino_t socketInode(const std::string& path) noexcept override { return next_.socketInode(path); }
    void removeFile(const std::string& path) noexcept override { next_.removeFile(path); }
    int openSpareDescriptor() noexcept override { return next_.openSpareDescriptor(); }
    void fillWithRandomBytes(std::span<std::uint8_t> bytes) noexcept override { next_.fillWithRandomBytes(bytes); }

private:
    SocketPlatform& next_ = detail::socketPlatform();
};

} // namespace pinwheel::test
