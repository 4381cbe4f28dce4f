#include "socket_file.hpp"

#include <pinwheel/net/detail/socket.hpp>

#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

namespace pinwheel::detail {
namespace {

/// Zero unless a socket is at `path`.
ino_t socketInode(const std::string& path) noexcept {
    struct stat status{};
    return lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

class SocketFile : Pinned {
public:
    explicit SocketFile(const std::string& path) : path_{std::filesystem::absolute(path)}, inode_{socketInode(path)} {}
    ~SocketFile() {
        if (inode_ != 0 && socketInode(path_) == inode_) unlink(path_.c_str()); // not a successor's
    }

private:
    std::string path_;
    ino_t inode_;
};

bool nobodyAnswers(const Address& address, int type) noexcept {
    const Result<Descriptor> probe = Socket::create(address, type);
    return probe && connect(probe->get(), address.data(), address.size()) != 0 && errno == ECONNREFUSED;
}

} // namespace

Result<std::shared_ptr<void>> bindSocket(int fd, int type, const Address& address) {
    const bool isUnix = address.family() == Address::Family::Unix;
    const std::string path = isUnix ? reinterpret_cast<const sockaddr_un*>(address.data())->sun_path : "";
    if (!path.empty() && socketInode(path) != 0 && nobodyAnswers(address, type)) unlink(path.c_str());
    if (const Result<void> bound = checked(bind(fd, address.data(), address.size())); !bound)
        return failure(bound.error());
    return path.empty() ? nullptr : std::make_shared<SocketFile>(path);
}

} // namespace pinwheel::detail
