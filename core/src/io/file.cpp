#include <pinwheel/core/file.hpp>

#include <pinwheel/core/detail/platform/platform.hpp>
#include <pinwheel/core/offload.hpp>

namespace pinwheel {
namespace {

/// Repeats `transferFrom(done)`, a read or a write of the rest, until `size` bytes are done or the file ends.
template <std::invocable<std::size_t> F>
Result<std::size_t> transferAll(std::size_t size, F transferFrom) {
    std::size_t done = 0;
    while (done < size) {
        const Result<std::size_t> count = transferFrom(done);
        if (!count && count.error() == std::errc::interrupted) continue;
        if (!count) return count;
        if (*count == 0) break;
        done += *count;
    }
    return done;
}

} // namespace

Result<File> File::open(const std::string& path, Mode mode, Deadline deadline) {
    if (path.contains('\0')) return failure(std::errc::invalid_argument);
    const bool writes = mode != Mode::Read;
    const detail::OpenFlags flags{.write = writes, .create = writes, .truncate = mode == Mode::Truncate};
    const auto openFile = [&] { return detail::platform().openFile(path, flags); };
    detail::Descriptor fd = PINWHEEL_TRY(flatten(offload(openFile, deadline)));
    return File{std::move(fd)};
}

Result<std::size_t> File::readAt(std::uint64_t offset, std::span<char> buffer, Deadline deadline) const {
    const auto readFrom = [&](std::size_t done) {
        return detail::platform().readFile(fd_.get(), offset + done, buffer.subspan(done));
    };
    return flatten(offload([&] { return transferAll(buffer.size(), readFrom); }, deadline));
}

Result<void> File::writeAt(std::uint64_t offset, std::string_view bytes, Deadline deadline) const {
    const auto writeFrom = [&](std::size_t done) {
        return detail::platform().writeFile(fd_.get(), offset + done, bytes.substr(done));
    };
    const auto writeAll = [&] { return transferAll(bytes.size(), writeFrom); };
    const std::size_t written = PINWHEEL_TRY(flatten(offload(writeAll, deadline)));
    if (written != bytes.size()) return failure(std::errc::io_error);
    return {};
}

Result<void> File::sync(Deadline deadline) const {
    return flatten(offload([&] { return detail::platform().syncFile(fd_.get()); }, deadline));
}

Result<std::uint64_t> File::size(Deadline deadline) const {
    return flatten(offload([&] { return detail::platform().fileSize(fd_.get()); }, deadline));
}

} // namespace pinwheel
