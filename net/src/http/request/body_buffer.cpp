#include "http/request/body_buffer.hpp"

#include "platform/pages.hpp"

#include <algorithm>
#include <new>

namespace pinwheel::detail {
namespace {

/// The memory of a larger body is not kept for the next request.
constexpr std::size_t largestBodyKept = std::size_t{64} * 1024;

/// While a shard holds no more than this, freed bodies are left to the allocator, which reuses them without page
/// faults.
constexpr std::size_t bodyBytesLeftToAllocator = std::size_t{2} * 1024 * 1024;

} // namespace

Refusable<> BodyBuffer::readAll(BodySource& source, std::optional<std::uint64_t> length, std::size_t maxBytes,
                                Deadline deadline) {
    if (length && *length > maxBytes) return bodyTooLarge;
    if (length && *length > budget_.available()) return noRoomForBody;
    const Refusable<> appended = appendPieces(source, length.value_or(maxBytes), deadline);
    if (!appended) clear();
    return appended;
}

Refusable<> BodyBuffer::appendPieces(BodySource& source, std::size_t mostBytes, Deadline deadline) {
    for (;;) {
        const std::size_t room = mostBytes - size_;
        const Refusable<std::string_view> piece = source.nextPiece(room, deadline);
        if (!piece) return std::unexpected{piece.error()};
        if (piece->empty()) return {};
        if (piece->size() > room) return bodyTooLarge;
        const Refusable<> appended = append(*piece, room - piece->size());
        if (!appended) return appended;
    }
}

Refusable<> BodyBuffer::append(std::string_view bytes, std::size_t mostToFollow) noexcept {
    if (bytes.size() > budget_.available()) return noRoomForBody;
    const std::size_t needed = size_ + bytes.size();
    if (needed > capacity_) {
        // Growing fourfold keeps the copying to little more than the body's size. Room that stays unused is never
        // touched, so it costs no pages.
        const std::size_t spareRoom = std::min(3 * needed, mostToFollow);
        const Refusable<> grown = grow(needed + spareRoom);
        if (!grown) return grown;
    }
    bytes.copy(memory_.get() + size_, bytes.size());
    size_ = needed;
    memory_[size_] = '\0';
    budget_.used += bytes.size();
    return {};
}

void BodyBuffer::clear() noexcept {
    if (capacity_ > largestBodyKept) freeMemory();
    budget_.used -= size_;
    size_ = 0;
}

Refusable<> BodyBuffer::grow(std::size_t capacity) noexcept {
    std::unique_ptr<char[]> larger;
    try {
        larger = std::make_unique_for_overwrite<char[]>(capacity + 1);
    } catch (const std::bad_alloc&) {
        return noRoomForBody;
    }
    view().copy(larger.get(), size_);
    freeMemory();
    memory_ = std::move(larger);
    capacity_ = capacity;
    return {};
}

void BodyBuffer::freeMemory() noexcept {
    if (capacity_ > largestBodyKept && budget_.used > bodyBytesLeftToAllocator)
        discardPages({memory_.get(), capacity_});
    memory_.reset();
    capacity_ = 0;
}

} // namespace pinwheel::detail
