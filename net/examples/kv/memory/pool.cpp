#include "pool.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace kv {
namespace {

constexpr std::size_t slabBytes = std::size_t{256} << 10U;

// Each doubling of the size has eight classes, so a cell is at most an eighth too large.
constexpr std::size_t classesPerDoubling = 8;
constexpr std::size_t leastCellBytes = classesPerDoubling * sizeof(void*);

std::size_t classSpacing(std::size_t bytes) noexcept { return std::bit_floor(bytes) / classesPerDoubling; }

std::size_t cellBytesFor(std::size_t bytes) noexcept {
    const std::size_t needed = std::max(sizeof(void*) + bytes, leastCellBytes);
    const std::size_t mask = classSpacing(needed) - 1;
    return (needed + mask) & ~mask;
}

} // namespace

bool Pool::Slab::isFull() const noexcept { return firstFree == nullptr && usedBytes + cellBytes > block.size(); }

Pool::Cell* Pool::Slab::takeCell() noexcept {
    void* place = firstFree;
    if (place != nullptr) {
        firstFree = firstFree->nextFree;
    } else {
        place = block.data() + usedBytes;
        usedBytes += cellBytes;
    }
    ++cellsInUse;
    return new (place) Cell{.slab = this};
}

Pool::~Pool() {
    dropAll();
    dropped_.clear_and_dispose(destroy);
}

void* Pool::allocate(std::size_t bytes) {
    const std::size_t cellBytes = cellBytesFor(bytes);
    OpenSlabs& open = openSlabs(cellBytes);
    if (open.empty()) addSlab(cellBytes);
    Slab& slab = open.front();
    Cell* cell = slab.takeCell();
    if (slab.isFull()) open.pop_front();
    return cell + 1;
}

void Pool::deallocate(void* memory) noexcept {
    Cell* cell = static_cast<Cell*>(memory) - 1;
    Slab& slab = *cell->slab;
    OpenSlabs& open = openSlabs(slab.cellBytes);
    if (slab.isFull()) open.push_back(slab);
    cell->nextFree = slab.firstFree;
    slab.firstFree = cell;
    --slab.cellsInUse;
    if (slab.cellsInUse != 0) return;
    open.erase(open.iterator_to(slab));
    slabs_.erase_and_dispose(slabs_.iterator_to(slab), destroy);
}

bool Pool::isRightSize(const void* memory, std::size_t bytes) noexcept {
    const Cell* cell = static_cast<const Cell*>(memory) - 1;
    return cell->slab->cellBytes == cellBytesFor(bytes);
}

void Pool::dropAll() noexcept {
    for (OpenSlabs& open : open_) open.clear();
    dropped_.splice(dropped_.end(), slabs_);
}

bool Pool::freeDropped() noexcept {
    if (dropped_.empty()) return false;
    dropped_.pop_front_and_dispose(destroy);
    return true;
}

Pool::OpenSlabs& Pool::openSlabs(std::size_t cellBytes) noexcept {
    const auto doublings = static_cast<std::size_t>(std::countr_zero(classSpacing(cellBytes)));
    return open_[doublings * classesPerDoubling + (cellBytes >> doublings)];
}

void Pool::addSlab(std::size_t cellBytes) {
    freeDropped(); // so that the pool cannot be filled and dropped faster than it is freed
    Block block{std::max(sizeof(Slab) + cellBytes, slabBytes)};
    void* place = block.data();
    Slab& slab = *new (place) Slab{.block = std::move(block), .cellBytes = cellBytes};
    slabs_.push_back(slab);
    openSlabs(cellBytes).push_back(slab);
}

void Pool::destroy(Slab* slab) noexcept {
    const Block block = std::move(slab->block); // the slab lies in this block, so the block must be freed last
    std::destroy_at(slab);
}

} // namespace kv
