#pragma once

// Opening a path that a stranger has chosen, without leaving a folder.

#include <pinwheel/core/detail/platform/file_platform.hpp>
#include <pinwheel/core/file.hpp>

#include <optional>
#include <string>

namespace pinwheel::detail {

/// Fails unless `path` is a directory. Blocks; any thread.
[[nodiscard]] Result<Folder> examineFolder(const std::string& path);

struct FolderEntry {
    InodeStatus status;
    std::optional<File> file; ///< Only for a regular file.
};

/// Opens `path`, which is relative to the folder, for reading. Links are followed, but a path or a link that is
/// absolute, or that climbs out of the folder, gives `std::errc::cross_device_link`.
///
/// A name that the kernel has cached, on a local disk, is opened in place, and any other on a helper thread. May wait;
/// fibers only.
[[nodiscard]] Result<FolderEntry> openBeneath(const Folder& folder, const std::string& path, Deadline deadline = {});

} // namespace pinwheel::detail
