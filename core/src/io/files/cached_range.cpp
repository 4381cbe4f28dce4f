#include <pinwheel/core/detail/io/cached_range.hpp>

#include "io/files/offsets.hpp"
#include "io/files/open_file.hpp"
#include "loop/reactor_state.hpp"

#include <array>

namespace pinwheel::detail {
namespace {

bool isInMemory(const OpenFile& file, std::uint64_t offset, std::size_t length) noexcept {
    if (length == 0 || length > longestFile || offset > longestFile - length) return false;
    if (!file.isRegular() || file.isDirect() || thisReactor->files.isFiltered()) return false;
    if (file.storage() == Storage::Memory) return true;
    // A remote file system may ask its server whether the cached pages are still good.
    if (file.storage() != Storage::LocalDisk || !thisReactor->config.usePreadv2) return false;
    if (!file.platform().hasCachedPages(file.fd(), offset, length)) return false;

    // Pages that the kernel is still reading ahead count as cached. It asks for them in order, so the last one tells.
    std::array<char, 1> lastByte{};
    return file.platform().readCached(file.fd(), offset + length - 1, lastByte) == lastByte.size();
}

} // namespace

CachedRange::CachedRange(const File& file, std::uint64_t offset, std::size_t length) noexcept
    : file_{FileAccess::unwrap(file)} {
    if (!file_) return;
    const bool isOpen = file_->beginUse();
    if (isOpen && isInMemory(*file_, offset, length)) fd_ = file_->fd();
}

CachedRange::~CachedRange() {
    if (file_) file_->endUse();
}

} // namespace pinwheel::detail
