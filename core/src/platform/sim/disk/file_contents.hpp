#pragma once

#include "platform/sim/kernel/choices.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

namespace pinwheel::detail::sim {

/// The bytes of one file, both as the disk has them and as the page cache does.
///
/// A sector is written whole or not at all, and until a sync the sectors reach the disk in any order. A sync that fails
/// does what Linux does: it marks the sectors clean, whether or not they were written. So the cache goes on showing
/// bytes that the disk has not, and the next sync succeeds without them.
class FileContents {
public:
    static constexpr std::size_t sectorSize = 512;

    [[nodiscard]] std::uint64_t size() const noexcept { return sizes_.back(); }

    /// Gives the count, which is short at the end of the file. A direct read does not see what a sync has lost.
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> buffer, bool isDirect) const noexcept;
    void write(std::uint64_t offset, std::span<const char> bytes);
    void resize(std::uint64_t size);

    void sync();
    void failToSync(Choices& choices);
    /// Each unsynced sector, and each unsynced change of the size, has reached the disk with this chance.
    void losePower(Choices& choices, double chanceOfSurvival);

private:
    using Sector = std::array<char, sectorSize>;

    struct CachedSector {
        Sector bytes{};
        bool isDirty = false;
        std::vector<Sector> earlier; ///< Its last few dirty versions, oldest first. Any may have been written out.
    };

    /// Null for zeros.
    [[nodiscard]] const Sector* findSector(std::uint64_t index, bool isDirect) const noexcept;
    [[nodiscard]] Sector& dirtySector(std::uint64_t index);
    /// Asks about each dirty sector. All are clean afterwards.
    void writeBack(const std::function<bool()>& reachesDisk);
    void setDurableSize(std::uint64_t size);

    // By index. A sector that is in neither is zeros, and so are the cache's bytes beyond the size.
    std::map<std::uint64_t, Sector> onDisk_;
    std::map<std::uint64_t, CachedSector> cached_; ///< Only those that may differ from the disk's.
    std::vector<std::uint64_t> sizes_{0};          ///< The durable size, and each since.
};

} // namespace pinwheel::detail::sim
