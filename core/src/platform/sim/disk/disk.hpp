#pragma once

#include "platform/sim/disk/inode.hpp"
#include "platform/sim/kernel/kernel.hpp"

#include <pinwheel/core/detail/platform/file_platform.hpp>

#include <optional>

namespace pinwheel::detail::sim {

/// How all the disks of one run behave.
struct DiskConditions {
    DiskConditions(Choices& choices, Duration maxDelay) noexcept
        : longestDelay{maxDelay / choices.oneOf({1, 8, 64})}, chanceOfShortRead{choices.oneOf({0.0, 0.1, 0.5})},
          chanceOfCacheHit{choices.oneOf({0.0, 0.5, 1.0})}, directAlignment{choices.oneOf({512UZ, 4096UZ})},
          prefersHelpers{choices.happens(0.25)} {}

    // The seed chooses these.
    const Duration longestDelay;
    const double chanceOfShortRead;
    const double chanceOfCacheHit;
    const std::size_t directAlignment;
    const bool prefersHelpers; ///< `FileBackend::Automatic` gets helper threads, and not a ring.

    // The user chooses these.
    double chanceOfError = 0;
    std::optional<std::uint64_t> capacity;
};

/// One host's file system: names, and the room that files take. A call takes effect at once, and fails with the `errno`
/// that Linux would give. There are no symbolic links, the working directory is the root, and no permission is checked.
class Disk : NonCopyable {
public:
    /// It starts out with `/tmp` and `/var/tmp`.
    Disk(Kernel& kernel, const DiskConditions& conditions);
    ~Disk();

    [[nodiscard]] Result<std::shared_ptr<Inode>> find(const std::string& path) const;
    /// Fails if the name is taken.
    [[nodiscard]] Result<std::shared_ptr<Inode>> create(const std::string& path, Inode::Kind kind,
                                                        unsigned permissions);
    [[nodiscard]] Result<void> rename(const std::string& from, const std::string& to);
    [[nodiscard]] Result<void> remove(const std::string& path);

    /// The size to which a file can grow. A file takes as much room as its size, holes included.
    [[nodiscard]] std::uint64_t largestSizeOf(const Inode& file);
    void touch(Inode& inode) const noexcept { inode.modified = kernel_.timeline.calendarTime(); }

    /// No file may be open.
    void losePower();

private:
    /// Where a path leads.
    struct Place {
        std::vector<std::shared_ptr<Inode>> directories; ///< From the root down to the one that has the name.
        std::string name;                                ///< Empty if the path is the root, or ends in "." or "..".
        std::shared_ptr<Inode> inode;                    ///< Null if there is no such name.
        bool mustBeDirectory;                            ///< The path ends in a slash.

        [[nodiscard]] Inode& parent() const noexcept { return *directories.back(); }
    };

    [[nodiscard]] Result<Place> resolve(const std::string& path) const;
    [[nodiscard]] std::shared_ptr<Inode> makeInode(Inode::Kind kind, unsigned permissions);
    /// Keeps the counts of links.
    void change(Inode& directory, DirectoryEntries::Change change);
    void recover(Inode& directory, double chanceOfSurvival);

    Kernel& kernel_;
    const DiskConditions& conditions_;
    std::uint64_t lastInodeNumber_ = 0;
    std::vector<std::weak_ptr<Inode>> inodes_;
    std::shared_ptr<Inode> root_;
};

} // namespace pinwheel::detail::sim
