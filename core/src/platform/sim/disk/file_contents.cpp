#include "platform/sim/disk/file_contents.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace pinwheel::detail::sim {

std::size_t FileContents::read(std::uint64_t offset, std::span<char> buffer, bool isDirect) const noexcept {
    if (offset >= size()) return 0;
    const std::size_t count = std::min<std::uint64_t>(buffer.size(), size() - offset);
    std::span<char> rest = buffer.first(count);
    while (!rest.empty()) {
        const std::size_t start = offset % sectorSize;
        const std::span<char> part = rest.first(std::min(rest.size(), sectorSize - start));
        if (const Sector* sector = findSector(offset / sectorSize, isDirect)) {
            std::ranges::copy(std::span{*sector}.subspan(start, part.size()), part.begin());
        } else {
            std::ranges::fill(part, '\0');
        }
        offset += part.size();
        rest = rest.subspan(part.size());
    }
    return count;
}

void FileContents::write(std::uint64_t offset, std::span<const char> bytes) {
    while (!bytes.empty()) {
        const std::size_t start = offset % sectorSize;
        const std::span<const char> part = bytes.first(std::min(bytes.size(), sectorSize - start));
        std::ranges::copy(part, dirtySector(offset / sectorSize).data() + start);
        offset += part.size();
        bytes = bytes.subspan(part.size());
    }
    if (offset > size()) sizes_.push_back(offset);
}

void FileContents::resize(std::uint64_t newSize) {
    if (newSize < size()) {
        const std::uint64_t first = newSize / sectorSize;
        std::set<std::uint64_t> cut;
        for (auto each = onDisk_.lower_bound(first); each != onDisk_.end(); ++each) cut.insert(each->first);
        for (auto each = cached_.lower_bound(first); each != cached_.end(); ++each) cut.insert(each->first);
        for (const std::uint64_t index : cut) {
            const std::size_t kept = index == first ? newSize % sectorSize : 0;
            std::ranges::fill(std::span{dirtySector(index)}.subspan(kept), '\0');
        }
    }
    if (newSize != size()) sizes_.push_back(newSize);
}

void FileContents::sync() {
    writeBack([] { return true; });
    setDurableSize(size());
}

void FileContents::failToSync(Choices& choices) {
    writeBack([&] { return choices.happens(0.5); });
}

void FileContents::losePower(Choices& choices, double chanceOfSurvival) {
    const auto survives = [&] { return choices.happens(chanceOfSurvival); };
    writeBack(survives);
    cached_.clear();

    std::uint64_t survivingSize = sizes_.front();
    for (const std::uint64_t laterSize : std::span{sizes_}.subspan(1)) {
        if (survives()) survivingSize = laterSize;
    }
    setDurableSize(survivingSize);
}

const FileContents::Sector* FileContents::findSector(std::uint64_t index, bool isDirect) const noexcept {
    // Before a direct read, the kernel writes the dirty sectors out.
    const auto cached = cached_.find(index);
    if (cached != cached_.end() && (!isDirect || cached->second.isDirty)) return &cached->second.bytes;
    const auto stored = onDisk_.find(index);
    return stored != onDisk_.end() ? &stored->second : nullptr;
}

FileContents::Sector& FileContents::dirtySector(std::uint64_t index) {
    const Sector* before = findSector(index, false);
    CachedSector& cached = cached_[index];
    if (before != nullptr) cached.bytes = *before;
    if (cached.isDirty) {
        constexpr std::size_t mostVersionsKept = 8;
        if (cached.earlier.size() == mostVersionsKept) cached.earlier.erase(cached.earlier.begin());
        cached.earlier.push_back(cached.bytes);
    }
    cached.isDirty = true;
    return cached.bytes;
}

void FileContents::writeBack(const std::function<bool()>& reachesDisk) {
    auto each = cached_.begin();
    while (each != cached_.end()) {
        auto& [index, sector] = *each;
        for (const Sector& version : std::exchange(sector.earlier, {})) {
            if (reachesDisk()) onDisk_[index] = version;
        }
        const bool isWritten = sector.isDirty && reachesDisk();
        sector.isDirty = false;
        if (isWritten) onDisk_[index] = sector.bytes;
        each = isWritten ? cached_.erase(each) : std::next(each);
    }
}

void FileContents::setDurableSize(std::uint64_t size) {
    sizes_ = {size};
    const std::uint64_t last = size / sectorSize;
    onDisk_.erase(onDisk_.upper_bound(last), onDisk_.end());
    const auto tail = onDisk_.find(last);
    if (tail != onDisk_.end()) std::ranges::fill(std::span{tail->second}.subspan(size % sectorSize), '\0');
}

} // namespace pinwheel::detail::sim
