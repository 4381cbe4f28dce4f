#include "platform/linux/mapped_memory.hpp"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace pinwheel::detail {
namespace {

constexpr std::size_t smallestPage = 4096;
constexpr std::size_t usualHugePage = std::size_t{2} << 20U;

} // namespace

MappedMemory::MappedMemory(std::size_t size) {
    std::size_t room = size + usualHugePage;
    void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc{};
    mapping_ = {static_cast<char*>(start), room};
    bytes_ = {static_cast<char*>(std::align(usualHugePage, size, start, room)), size};
}

MappedMemory::~MappedMemory() { munmap(mapping_.data(), mapping_.size()); }

void MappedMemory::populateWithHugePages() const noexcept {
    madvise(bytes_.data(), bytes_.size(), MADV_HUGEPAGE); // small pages are slower, but still right
    for (std::size_t offset = 0; offset < bytes_.size(); offset += smallestPage) bytes_[offset] = 0;
}

} // namespace pinwheel::detail
