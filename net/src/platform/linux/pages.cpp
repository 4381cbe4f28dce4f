#include "platform/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>

namespace pinwheel::detail {

void discardPages(std::span<char> memory) noexcept {
    const auto pageSize = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* start = memory.data();
    std::size_t size = memory.size();
    const void* firstPage = std::align(pageSize, pageSize, start, size); // moves `start` up, and reduces `size`
    if (firstPage == nullptr) return;
    (void)madvise(start, size - size % pageSize, MADV_DONTNEED); // if this fails, the pages only stay resident
}

} // namespace pinwheel::detail
