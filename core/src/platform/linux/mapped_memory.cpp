#include "platform/linux/mapped_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>

namespace pinwheel::detail {
namespace {

constexpr std::size_t smallestPage = 4096;
constexpr std::size_t usualHugePage = std::size_t{2} << 20U;

} // namespace

MappedMemory::MappedMemory(std::size_t size, std::size_t alignment, Pages pages) {
    const bool usesHugePages = pages == Pages::Huge && size >= usualHugePage;
    alignment = std::max(alignment, usesHugePages ? usualHugePage : smallestPage);
    std::size_t room = size + alignment - smallestPage;
    void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc{};
    mapping_ = {static_cast<char*>(start), room};
    bytes_ = {static_cast<char*>(std::align(alignment, size, start, room)), size};
    madvise(bytes_.data(), size, usesHugePages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE); // either kind of page works
}

MappedMemory::~MappedMemory() { munmap(mapping_.data(), mapping_.size()); }

void MappedMemory::populate() const noexcept {
    for (std::size_t offset = 0; offset < bytes_.size(); offset += smallestPage) bytes_[offset] = 0;
}

} // namespace pinwheel::detail
