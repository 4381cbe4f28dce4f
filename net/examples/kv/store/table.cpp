#include "table.hpp"

#include <algorithm>
#include <new>

namespace kv {

std::size_t Table::Segment::placeOf(const Item& item) const noexcept {
    std::size_t place = home(item.key().hash);
    while (slots[place].item != &item) place = next(place);
    return place;
}

void Table::Segment::insert(Slot slot) noexcept {
    std::size_t place = home(slot.hash);
    while (slots[place].item != nullptr) place = next(place);
    slots[place] = slot;
    ++size;
}

void Table::Segment::remove(std::size_t place) noexcept {
    --size;
    slots[place] = {};
}

void Table::prefetchSlot(std::uint64_t hash) const noexcept {
    if (size_ != 0) __builtin_prefetch(&segmentOf(hash).slots[Segment::home(hash)]);
}

void Table::prefetchItem(std::uint64_t hash) const noexcept {
    if (size_ == 0) return;
    const Segment& segment = segmentOf(hash);
    for (std::size_t place = Segment::home(hash); segment.slots[place].item != nullptr; place = Segment::next(place)) {
        const Slot& slot = segment.slots[place];
        if (slot.hash != hash) continue;
        constexpr std::size_t cacheLine = 64;
        __builtin_prefetch(slot.item);
        __builtin_prefetch(reinterpret_cast<const char*>(slot.item) + cacheLine);
        return;
    }
    __builtin_prefetch(&segment.size); // for an insertion
}

Item* Table::find(const Key& key) const noexcept {
    if (size_ == 0) return nullptr;
    const Segment& segment = segmentOf(key.hash);
    for (std::size_t place = Segment::home(key.hash);; place = Segment::next(place)) {
        const Slot& slot = segment.slots[place];
        if (slot.item == nullptr) return nullptr;
        if (slot.hash == key.hash && slot.item->key().name == key.name) return slot.item;
    }
}

void Table::reserve(std::uint64_t hash) {
    if (directory_.empty()) {
        directory_.reserve(1);
        directory_.push_back(&makeSegment());
    }
    while (segmentOf(hash).size >= Segment::capacity / 2) split(hash);
}

void Table::insert(Item& item) noexcept {
    const std::uint64_t hash = item.key().hash;
    segmentOf(hash).insert({hash, &item});
    ++size_;
}

void Table::replace(const Item& old, Item& fresh) noexcept {
    Segment& segment = segmentOf(old.key().hash);
    segment.slots[segment.placeOf(old)].item = &fresh;
}

void Table::erase(const Item& item) noexcept {
    Segment& segment = segmentOf(item.key().hash);
    const std::size_t gap = segment.placeOf(item);
    segment.remove(gap);
    --size_;
    // A search stops at a gap, and the slots that follow this one may have their homes before it, so they are
    // reinserted.
    for (std::size_t place = Segment::next(gap); segment.slots[place].item != nullptr; place = Segment::next(place)) {
        const Slot slot = segment.slots[place];
        segment.remove(place);
        segment.insert(slot);
    }
}

void Table::forgetAll() noexcept {
    directory_.clear();
    size_ = 0;
}

Table::Segment& Table::makeSegment() { return *new (pool_.allocate(sizeof(Segment))) Segment; }

void Table::doubleDirectory() {
    const std::size_t half = directory_.size();
    directory_.resize(2 * half);
    std::copy_n(directory_.data(), half, directory_.data() + half);
}

void Table::split(std::uint64_t hash) {
    Segment& lower = segmentOf(hash);
    const std::size_t bit = lower.stride; // the lowest bit in which the segment's hashes differ
    if (bit == directory_.size()) doubleDirectory();
    Segment& upper = makeSegment();

    lower.stride = 2 * bit;
    upper.stride = 2 * bit;
    for (std::size_t entry = (hash & (bit - 1)) | bit; entry < directory_.size(); entry += upper.stride)
        directory_[entry] = &upper;

    // Starting at a gap, each run of slots is put back from its front, so no slot that is done gets a gap before it.
    std::size_t gap = 0;
    while (lower.slots[gap].item != nullptr) ++gap;
    for (std::size_t place = Segment::next(gap); place != gap; place = Segment::next(place)) {
        if (lower.slots[place].item == nullptr) continue;
        const Slot slot = lower.slots[place];
        lower.remove(place);
        Segment& target = (slot.hash & bit) != 0 ? upper : lower;
        target.insert(slot);
    }
}

} // namespace kv
