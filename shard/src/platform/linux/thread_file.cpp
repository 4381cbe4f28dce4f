#include "platform/linux/thread_file.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace pinwheel::detail {

ThreadFile::ThreadFile(const char* name) noexcept {
    fmt::format_to_n(path_.data(), path_.size() - 1, "/proc/self/task/{}/{}", gettid(), name);
}

Descriptor ThreadFile::open() const noexcept { return Descriptor{::open(path_.data(), O_RDONLY | O_CLOEXEC)}; }

void ThreadFile::keepOpen() noexcept {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    Descriptor file = open(); // it gets the lowest free number, so all numbers below are in use
    if (file.get() >= 0 && static_cast<rlim_t>(file.get()) < limit.rlim_cur / 2) kept_ = std::move(file);
}

std::string_view ThreadFile::read(std::span<char> buffer) const noexcept {
    const bool isKept = kept_.get() >= 0;
    const Descriptor temporary = isKept ? Descriptor{} : open();
    const ssize_t size = pread(isKept ? kept_.get() : temporary.get(), buffer.data(), buffer.size(), 0);
    return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

} // namespace pinwheel::detail
