#include <pinwheel/core/detail/io/descriptor.hpp>

#include <unistd.h>

#include <cerrno>

namespace pinwheel::detail {

Descriptor::~Descriptor() {
    if (fd_ >= 0) close(fd_); // never retried: Linux frees the number even on EINTR
}

Result<Descriptor> Descriptor::from(int returned) noexcept {
    if (returned < 0) return failure(systemError(errno));
    return Descriptor{returned};
}

Descriptor Descriptor::orThrow(int returned, const char* purpose) {
    if (returned < 0) throw std::system_error{systemError(errno), purpose};
    return Descriptor{returned};
}

} // namespace pinwheel::detail
