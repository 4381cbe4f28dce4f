#pragma once

// What the parts of LinuxFilePlatform share.

#include <pinwheel/core/detail/platform/file_platform.hpp>

#include <sys/types.h>

#include <cerrno>
#include <concepts>

namespace pinwheel::detail {

/// The same on x86-64 and AArch64, as for every call that is newer than Linux 5.0.
inline constexpr long cachestatNumber = 451;

/// Some file systems let a signal interrupt any call.
template <std::invocable F>
int retryIfInterrupted(F systemCall) noexcept {
    for (;;) {
        const int returned = systemCall();
        if (returned >= 0 || errno != EINTR) return returned;
    }
}

/// How the file system of `fd`, which has that device number, stores regular files. Blocks.
[[nodiscard]] Storage storageOfFileSystem(int fd, dev_t device) noexcept;

} // namespace pinwheel::detail
