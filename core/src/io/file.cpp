#include <pinwheel/core/file.hpp>

#include <pinwheel/core/offload.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace pinwheel {
namespace {

/// Offloads a function that gives a `Result`.
template <std::invocable F>
detail::ValueOf<F> onHelper(F function, Deadline deadline) {
    auto result = offload(function, deadline);
    if (!result) return failure(result.error());
    return std::move(*result);
}

/// Repeats `pread` or `pwrite` until all is done or the file ends.
template <typename Byte, typename Call>
Result<std::size_t> transfer(Call call, int fd, std::span<Byte> bytes, std::uint64_t offset) {
    std::size_t done = 0;
    while (done < bytes.size()) {
        const ssize_t count = call(fd, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return failure(detail::systemError(errno));
        if (count > 0) done += static_cast<std::size_t>(count);
    }
    return done;
}

} // namespace

Result<File> File::open(const std::string& path, Mode mode, Deadline deadline) {
    if (path.contains('\0')) return failure(std::errc::invalid_argument);
    const int flags =
        O_CLOEXEC | (mode == Mode::Read ? O_RDONLY : O_RDWR | O_CREAT) | (mode == Mode::Truncate ? O_TRUNC : 0);
    auto fd = onHelper([&] { return detail::Descriptor::from(::open(path.c_str(), flags, 0666)); }, deadline);
    if (!fd) return failure(fd.error());
    return File{std::move(*fd)};
}

Result<std::size_t> File::readAt(std::uint64_t offset, std::span<char> buffer, Deadline deadline) const {
    return onHelper([&] { return transfer(pread, fd_.get(), buffer, offset); }, deadline);
}

Result<void> File::writeAt(std::uint64_t offset, std::string_view bytes, Deadline deadline) const {
    const auto written = onHelper([&] { return transfer(pwrite, fd_.get(), std::span{bytes}, offset); }, deadline);
    if (!written) return failure(written.error());
    return *written == bytes.size() ? Result<void>{} : failure(std::errc::io_error);
}

Result<void> File::sync(Deadline deadline) const {
    return onHelper([&] { return detail::checked(fsync(fd_.get())); }, deadline);
}

Result<std::uint64_t> File::size(Deadline deadline) const {
    struct stat status{};
    const Result<void> asked = onHelper([&] { return detail::checked(fstat(fd_.get(), &status)); }, deadline);
    if (!asked) return failure(asked.error());
    return static_cast<std::uint64_t>(status.st_size);
}

} // namespace pinwheel
