#include <pinwheel/core/aligned_buffer.hpp>

#include <fmt/format.h>

#include <bit>
#include <limits>
#include <new>
#include <stdexcept>

namespace pinwheel {

AlignedBuffer::AlignedBuffer(std::size_t size, std::size_t alignment) {
    if (!std::has_single_bit(alignment)) {
        throw std::invalid_argument{
            fmt::format("an AlignedBuffer's alignment is {}; it must be a power of two", alignment)};
    }
    if (size == 0) return;
    if (size > std::numeric_limits<std::size_t>::max() - alignment) throw std::bad_alloc{};

    std::size_t room = size + alignment - 1;
    memory_.reset(std::calloc(room, 1));
    if (!memory_) throw std::bad_alloc{};
    void* start = memory_.get();
    bytes_ = {static_cast<char*>(std::align(alignment, size, start, room)), size};
}

} // namespace pinwheel
