#pragma once

/// @file
/// Calls on paths: renaming, removing, listing, and replacing a file durably. `<pinwheel/core.hpp>` leaves this header
/// out, since a program may have these names already.
///
/// Unless it says otherwise, a call waits, and is for fibers only. It follows File's rule for deadlines. A path with a
/// NUL in it gives `Error::NulInPath`.

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/file.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel {

/// What `statFile` tells. A plain value.
struct FileStatus {
    std::uint64_t size = 0;   ///< In bytes.
    bool isRegular = false;   ///< Whether it is an ordinary file.
    bool isDirectory = false; ///< Whether it is a directory.
    unsigned permissions = 0; ///< Such as 0644.
    /// When its bytes, or a directory's entries, last changed.
    std::chrono::sys_time<std::chrono::nanoseconds> modified{};
};

/// Describes a file or a directory. It follows symbolic links.
[[nodiscard]] Result<FileStatus> statFile(const std::string& path, Deadline deadline = {});

/// Renames a file or a directory in one step, and replaces `to` if that exists. `syncDirectory` makes it durable.
[[nodiscard]] Result<void> renameFile(const std::string& from, const std::string& to, Deadline deadline = {});

/// Removes a file, a symbolic link or an empty directory. `syncDirectory` makes it durable.
[[nodiscard]] Result<void> removeFile(const std::string& path, Deadline deadline = {});

/// Makes one directory, in a parent that exists. Gives `std::errc::file_exists` if the name is taken.
[[nodiscard]] Result<void> makeDirectory(const std::string& path, Deadline deadline = {});

/// The names in a directory, sorted by their bytes, and without "." and "..".
[[nodiscard]] Result<std::vector<std::string>> listDirectory(const std::string& path, Deadline deadline = {});

/// Returns when the names that were made, renamed or removed in a directory would survive a loss of power.
[[nodiscard]] Result<void> syncDirectory(const std::string& path, Deadline deadline = {});

/// Gives a file these bytes, atomically and durably: a reader, or a crash, finds either all the old or all the new.
///
/// It writes a new file beside `path`, syncs it, renames it over `path`, and syncs the directory. The new file gets the
/// old one's permissions. A crash can leave it behind, under a name that begins with ".pinwheel-". After an error the
/// old bytes are still there, unless it was the last step that failed.
[[nodiscard]] Result<void> replaceFile(const std::string& path, std::string_view bytes, Deadline deadline = {});

/// What `probeFileBackend` tells. A plain value.
struct FileBackendChoice {
    Config::FileBackend backend; ///< `Uring` or `Helpers`.
    std::string reason;          ///< For people.
};

/// The back end that a reactor with these settings would get on the calling thread, and why. If they insist on a ring
/// and there can be none, gives the error that its file calls would. Blocks for a moment; any thread.
[[nodiscard]] Result<FileBackendChoice> probeFileBackend(const Config& config = {});

} // namespace pinwheel
