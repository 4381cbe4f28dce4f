#include "socket/socket_file.hpp"

#include <pinwheel/net/detail/socket/socket.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace pinwheel::detail {
namespace {

/// Zero unless a socket is at `path`.
ino_t socketInode(const std::string& path) noexcept {
    struct stat status{};
    return lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

class SocketFile : NonCopyable {
public:
    /// Owns nothing until `claim`.
    explicit SocketFile(std::string absolutePath) noexcept : path_{std::move(absolutePath)} {}
    ~SocketFile() {
        if (inode_ != 0 && socketInode(path_) == inode_) unlink(path_.c_str()); // not a successor's
    }

    void claim() noexcept { inode_ = socketInode(path_); }

private:
    std::string path_;
    ino_t inode_ = 0;
};

bool nobodyAnswers(const Address& address, int type) noexcept {
    const Result<Descriptor> probe = Socket::create(address, type);
    return probe && connect(probe->get(), address.data(), address.size()) != 0 && errno == ECONNREFUSED;
}

/// Makes the file's owner before the file, so that no failure leaves that behind.
Result<std::shared_ptr<void>> bindToFile(int fd, int type, const Address& address) {
    std::error_code error;
    const std::string path = std::filesystem::absolute(socketPathOf(address), error);
    if (error) return failure(error);
    auto file = std::make_shared<SocketFile>(path);

    if (socketInode(path) != 0 && nobodyAnswers(address, type)) unlink(path.c_str());
    const Result<void> bound = checked(bind(fd, address.data(), address.size()));
    if (!bound) return failure(bound.error());
    file->claim();
    return file;
}

} // namespace

Result<std::shared_ptr<void>> bindSocket(int fd, int type, const Address& address) {
    if (!socketPathOf(address).empty()) return bindToFile(fd, type, address);
    const Result<void> bound = checked(bind(fd, address.data(), address.size()));
    if (!bound) return failure(bound.error());
    return nullptr;
}

} // namespace pinwheel::detail
