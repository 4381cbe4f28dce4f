#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace pinwheel::detail {

/// Memory straight from the kernel. It takes no room, and no time to clear, until it is touched.
class MappedMemory : NonCopyable {
public:
    enum class Pages : std::uint8_t {
        Small, ///< Even where huge ones are the default, so that a touch is quick.
        Huge,  ///< As far as they fit, and the kernel has them. A touch can block while it makes one.
    };

    /// The alignment is a power of two. Throws `std::bad_alloc`.
    MappedMemory(std::size_t size, std::size_t alignment, Pages pages);
    ~MappedMemory();

    [[nodiscard]] std::span<char> bytes() const noexcept { return bytes_; }

    /// Has the kernel provide all of it now. Blocks.
    void populate() const noexcept;

private:
    std::span<char> mapping_;
    std::span<char> bytes_;
};

} // namespace pinwheel::detail
