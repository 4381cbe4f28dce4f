#pragma once

#include <sys/types.h>

#include <cstdint>

namespace pinwheel::detail {

/// `sendfile`, as if it took MSG_NOSIGNAL. It leaves the thread's signals, and the process's handlers, as they were.
[[nodiscard]] ssize_t sendFileWithoutSigpipe(int socket, int file, std::uint64_t offset, std::size_t length) noexcept;

} // namespace pinwheel::detail
