#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <cstddef>
#include <span>

namespace pinwheel::detail {

/// Memory straight from the kernel, aligned to a huge page. It takes no room, and no time to clear, until it is
/// touched.
class MappedMemory : NonCopyable {
public:
    /// Throws `std::bad_alloc`.
    explicit MappedMemory(std::size_t size);
    ~MappedMemory();

    [[nodiscard]] std::span<char> bytes() const noexcept { return bytes_; }

    /// Has the kernel provide all of it now, as huge pages if it can. Blocks, since it may have to make those first.
    void populateWithHugePages() const noexcept;

private:
    std::span<char> mapping_;
    std::span<char> bytes_;
};

} // namespace pinwheel::detail
