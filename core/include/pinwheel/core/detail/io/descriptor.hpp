#pragma once

#include <pinwheel/core/result.hpp>

#include <cerrno>
#include <utility>

namespace pinwheel::detail {

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int fd) noexcept : fd_{fd} {}
    Descriptor(Descriptor&& other) noexcept : fd_{other.release()} {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Descriptor();

    /// Takes what a system call has just returned, or its `errno`.
    [[nodiscard]] static Result<Descriptor> from(int returned) noexcept;
    /// As `from`, but throws `std::system_error`.
    [[nodiscard]] static Descriptor orThrow(int returned, const char* purpose);

    [[nodiscard]] int get() const noexcept { return fd_; }
    [[nodiscard]] int release() noexcept { return std::exchange(fd_, -1); }

private:
    int fd_ = -1;
};

/// A system call's 0 or -1.
[[nodiscard]] inline Result<void> checked(int returned) noexcept {
    if (returned != 0) return failure(systemError(errno));
    return {};
}

} // namespace pinwheel::detail
