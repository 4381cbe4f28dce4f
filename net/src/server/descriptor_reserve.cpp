#include "server/descriptor_reserve.hpp"

#include "platform/socket_platform.hpp"

namespace pinwheel::detail {

DescriptorReserve::DescriptorReserve(std::size_t size) : size_{size} {
    spares_.reserve(size);
    refill();
}

bool DescriptorReserve::release() noexcept {
    const std::lock_guard lock{mutex_};
    if (spares_.empty()) return false;
    spares_.pop_back();
    return true;
}

void DescriptorReserve::refill() noexcept {
    if (size_ == 0) return;
    const std::lock_guard lock{mutex_};
    while (spares_.size() < size_) {
        Result<Descriptor> spare = Descriptor::from(socketPlatform().openSpareDescriptor());
        if (!spare) return;
        spares_.push_back(std::move(*spare));
    }
}

} // namespace pinwheel::detail
