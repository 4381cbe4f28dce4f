#include "socket/socket_file.hpp"

#include "platform/socket_platform.hpp"

#include <pinwheel/net/detail/socket/socket.hpp>

namespace pinwheel::detail {
namespace {

/// Removes the file of a Unix socket when the socket goes.
class SocketFile : NonCopyable {
public:
    /// Owns nothing until `takeOwnership`.
    explicit SocketFile(std::string absolutePath) noexcept : path_{std::move(absolutePath)} {}
    ~SocketFile() {
        // Another listener may have replaced the file, and then the inode differs.
        if (inode_ != 0 && socketPlatform().socketInode(path_) == inode_) socketPlatform().removeFile(path_);
    }

    void takeOwnership() noexcept { inode_ = socketPlatform().socketInode(path_); }

private:
    std::string path_;
    ino_t inode_ = 0;
};

bool refusesConnections(const Address& address, int type) noexcept {
    const Result<Descriptor> probe = Socket::create(address, type);
    if (!probe) return false;
    const int returned = socketPlatform().connect(probe->get(), address);
    return returned != 0 && errno == ECONNREFUSED;
}

Result<std::shared_ptr<void>> bindToFile(int fd, int type, const Address& address) {
    SocketPlatform& sockets = socketPlatform();
    const std::string path = PINWHEEL_TRY(sockets.absolutePath(socketPathOf(address)));
    // Making the owner can fail, so it comes before the file, which would otherwise be left behind.
    auto file = std::make_shared<SocketFile>(path);

    const bool isStale = sockets.socketInode(path) != 0 && refusesConnections(address, type);
    if (isStale) sockets.removeFile(path);
    PINWHEEL_TRY(checked(sockets.bind(fd, address)));
    file->takeOwnership();
    return file;
}

} // namespace

Result<std::shared_ptr<void>> bindSocket(int fd, int type, const Address& address) {
    if (!socketPathOf(address).empty()) return bindToFile(fd, type, address);
    PINWHEEL_TRY(checked(socketPlatform().bind(fd, address)));
    return nullptr;
}

} // namespace pinwheel::detail
