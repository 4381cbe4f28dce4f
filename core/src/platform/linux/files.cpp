#include "platform/linux/linux_platform.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace pinwheel::detail {
namespace {

Result<std::size_t> countOrErrno(ssize_t returned) noexcept {
    if (returned < 0) return failure(systemError(errno));
    return static_cast<std::size_t>(returned);
}

} // namespace

Result<Descriptor> LinuxPlatform::openFile(const std::string& path, OpenFlags flags) noexcept {
    int bits = O_CLOEXEC | (flags.write ? O_RDWR : O_RDONLY);
    if (flags.create) bits |= O_CREAT;
    if (flags.truncate) bits |= O_TRUNC;
    return Descriptor::from(open(path.c_str(), bits, 0666));
}

Result<std::size_t> LinuxPlatform::readFile(int fd, std::uint64_t offset, std::span<char> buffer) noexcept {
    return countOrErrno(pread(fd, buffer.data(), buffer.size(), static_cast<off_t>(offset)));
}

Result<std::size_t> LinuxPlatform::writeFile(int fd, std::uint64_t offset, std::string_view bytes) noexcept {
    return countOrErrno(pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
}

Result<void> LinuxPlatform::syncFile(int fd) noexcept { return checked(fsync(fd)); }

Result<std::uint64_t> LinuxPlatform::fileSize(int fd) noexcept {
    struct stat status{};
    PINWHEEL_TRY(checked(fstat(fd, &status)));
    return static_cast<std::uint64_t>(status.st_size);
}

} // namespace pinwheel::detail
