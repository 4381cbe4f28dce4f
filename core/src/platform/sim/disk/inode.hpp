#pragma once

#include "platform/sim/disk/file_contents.hpp"

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pinwheel::detail::sim {

struct Inode;

/// The names in one directory, both as they are now and as the disk has them. Only a sync of the directory itself makes
/// a change durable: a sync of the file does not.
class DirectoryEntries {
public:
    using Names = std::map<std::string, std::shared_ptr<Inode>>;
    /// What each of some names is to lead to; null for nothing. A loss of power keeps all of a change or none.
    using Change = Names;

    [[nodiscard]] const Names& names() const noexcept { return current_; }

    void apply(Change change) {
        applyTo(current_, change);
        unsynced_.push_back(std::move(change));
    }

    void sync() {
        for (const Change& change : unsynced_) applyTo(durable_, change);
        unsynced_.clear();
    }

    /// Each unsynced change has reached the disk with this chance, whatever became of the others.
    void losePower(Choices& choices, double chanceOfSurvival) {
        for (const Change& change : unsynced_) {
            if (choices.happens(chanceOfSurvival)) applyTo(durable_, change);
        }
        unsynced_.clear();
        current_ = durable_;
    }

private:
    static void applyTo(Names& names, const Change& change) {
        for (const auto& [name, inode] : change) {
            if (inode) {
                names[name] = inode;
            } else {
                names.erase(name);
            }
        }
    }

    Names current_;
    Names durable_;
    std::vector<Change> unsynced_; ///< Oldest first.
};

struct Inode {
    enum class Kind : std::uint8_t { File, Directory, Socket };

    [[nodiscard]] bool isDirectory() const noexcept { return kind == Kind::Directory; }

    Kind kind;
    std::uint64_t number;
    unsigned permissions;
    std::chrono::system_clock::time_point modified;

    std::size_t links = 0;
    std::size_t opens = 0;
    const void* lockHolder = nullptr;
    std::uint64_t failedSyncs = 0;

    FileContents contents = {};    ///< Of a file.
    DirectoryEntries entries = {}; ///< Of a directory.
};

} // namespace pinwheel::detail::sim
