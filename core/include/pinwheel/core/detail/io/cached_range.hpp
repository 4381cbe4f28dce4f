#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/file.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace pinwheel::detail {

/// `sendfile` has no flag that keeps it from waiting for the disk, so its caller must know beforehand that it will not.
/// This finds that out for one range, and keeps the file's descriptor open while it lives. The kernel may drop pages
/// at any time, so use the answer at once. Never waits; a reactor's thread only.
class CachedRange : NonCopyable {
public:
    CachedRange(const File& file, std::uint64_t offset, std::size_t length) noexcept;
    ~CachedRange();

    /// The file's descriptor, if the range is known to be in memory and no system-call filter is in force.
    [[nodiscard]] std::optional<int> fd() const noexcept { return fd_; }

private:
    const std::shared_ptr<OpenFile> file_; ///< Null for a File that has been moved from.
    std::optional<int> fd_;
};

} // namespace pinwheel::detail
