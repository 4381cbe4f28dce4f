#include <pinwheel/core/detail/io/descriptor.hpp>

#include <pinwheel/core/detail/platform/platform.hpp>

#include <cerrno>

namespace pinwheel::detail {

Descriptor::~Descriptor() {
    if (fd_ >= 0) platform().close(fd_);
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
