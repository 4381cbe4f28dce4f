#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <array>
#include <cstddef>
#include <memory_resource>

namespace pinwheel::detail {

/// Memory for the containers of one function. The first `Size` bytes are in this object, and any more on the heap.
template <std::size_t Size>
class StackFirst : NonCopyable {
public:
    [[nodiscard]] std::pmr::memory_resource* resource() noexcept { return &resource_; }

private:
    alignas(std::max_align_t) std::array<std::byte, Size> bytes_;
    std::pmr::monotonic_buffer_resource resource_{bytes_.data(), Size, std::pmr::new_delete_resource()};
};

} // namespace pinwheel::detail
