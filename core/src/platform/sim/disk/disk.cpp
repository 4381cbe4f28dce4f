#include "platform/sim/disk/disk.hpp"

#include "io/files/offsets.hpp"
#include "platform/sim/kernel/descriptors.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

namespace pinwheel::detail::sim {
namespace {

constexpr unsigned usualUmask = 022;

std::vector<std::string> componentsOf(std::string_view path) {
    std::vector<std::string> components;
    while (!path.empty()) {
        const std::string_view component = path.substr(0, path.find('/'));
        if (!component.empty()) components.emplace_back(component);
        path.remove_prefix(std::min(component.size() + 1, path.size()));
    }
    return components;
}

std::shared_ptr<Inode> findName(const Inode& directory, const std::string& name) {
    const auto found = directory.entries.names().find(name);
    return found != directory.entries.names().end() ? found->second : nullptr;
}

Result<void> checkMayReplace(const Inode& source, const Inode& target) noexcept {
    if (source.isDirectory() && !target.isDirectory()) return systemFailure(ENOTDIR);
    if (!source.isDirectory() && target.isDirectory()) return systemFailure(EISDIR);
    if (!target.entries.names().empty()) return systemFailure(ENOTEMPTY);
    return {};
}

} // namespace

Disk::Disk(Kernel& kernel, const DiskConditions& conditions)
    : kernel_{kernel}, conditions_{conditions}, root_{makeInode(Inode::Kind::Directory, 0777)} {
    root_->links = 1;
    for (const char* path : {"/tmp", "/var", "/var/tmp"}) (void)create(path, Inode::Kind::Directory, 0777);
    for (const char* path : {"/", "/var"}) find(path).value()->entries.sync();
}

/// The old and the new names of directories that have been moved can form a cycle of owners, which this breaks.
Disk::~Disk() {
    for (const std::weak_ptr<Inode>& each : inodes_) {
        if (const std::shared_ptr<Inode> inode = each.lock()) inode->entries = {};
    }
}

Result<Disk::Place> Disk::resolve(const std::string& path) const {
    if (path.empty()) return systemFailure(ENOENT);
    if (path.size() >= PATH_MAX) return systemFailure(ENAMETOOLONG);

    Place place{.inode = root_, .mustBeDirectory = path.ends_with('/')};
    for (std::string& component : componentsOf(path)) {
        if (!place.inode) return systemFailure(ENOENT);
        if (!place.inode->isDirectory()) return systemFailure(ENOTDIR);
        if (component.size() > NAME_MAX) return systemFailure(ENAMETOOLONG);

        place.name.clear();
        if (component == "." || (component == ".." && place.directories.empty())) continue;
        if (component == "..") {
            place.inode = place.directories.back();
            place.directories.pop_back();
            continue;
        }
        place.directories.push_back(place.inode);
        place.inode = findName(place.parent(), component);
        place.name = std::move(component);
    }
    if (place.inode && place.mustBeDirectory && !place.inode->isDirectory()) return systemFailure(ENOTDIR);
    return place;
}

Result<std::shared_ptr<Inode>> Disk::find(const std::string& path) const {
    const Place place = PINWHEEL_TRY(resolve(path));
    if (!place.inode) return systemFailure(ENOENT);
    return place.inode;
}

Result<std::shared_ptr<Inode>> Disk::create(const std::string& path, Inode::Kind kind, unsigned permissions) {
    const Place place = PINWHEEL_TRY(resolve(path));
    if (place.inode) return systemFailure(EEXIST);
    if (place.mustBeDirectory && kind != Inode::Kind::Directory) return systemFailure(EISDIR);
    std::shared_ptr<Inode> inode = makeInode(kind, permissions);
    change(place.parent(), {{place.name, inode}});
    return inode;
}

Result<void> Disk::rename(const std::string& from, const std::string& to) {
    const Place source = PINWHEEL_TRY(resolve(from));
    const Place target = PINWHEEL_TRY(resolve(to));
    if (source.name.empty() || target.name.empty()) return systemFailure(EBUSY);
    if (!source.inode) return systemFailure(ENOENT);
    if (target.mustBeDirectory && !source.inode->isDirectory()) return systemFailure(ENOTDIR);
    if (source.inode == target.inode) return {};
    if (std::ranges::count(target.directories, source.inode) != 0) return systemFailure(EINVAL);
    if (std::ranges::count(source.directories, target.inode) != 0) return systemFailure(ENOTEMPTY);
    if (target.inode) PINWHEEL_TRY(checkMayReplace(*source.inode, *target.inode));

    if (&source.parent() == &target.parent()) {
        change(source.parent(), {{source.name, nullptr}, {target.name, source.inode}});
    } else {
        change(source.parent(), {{source.name, nullptr}});
        change(target.parent(), {{target.name, source.inode}});
    }
    return {};
}

Result<void> Disk::remove(const std::string& path) {
    const Place place = PINWHEEL_TRY(resolve(path));
    if (!place.inode) return systemFailure(ENOENT);
    if (place.name.empty()) return systemFailure(EINVAL);
    if (!place.inode->entries.names().empty()) return systemFailure(ENOTEMPTY);
    change(place.parent(), {{place.name, nullptr}});
    return {};
}

std::shared_ptr<Inode> Disk::makeInode(Inode::Kind kind, unsigned permissions) {
    ++lastInodeNumber_;
    auto inode = std::make_shared<Inode>(Inode{.kind = kind,
                                               .number = lastInodeNumber_,
                                               .permissions = permissions & ~usualUmask,
                                               .modified = kernel_.timeline.calendarTime()});
    inodes_.push_back(inode);
    return inode;
}

void Disk::change(Inode& directory, DirectoryEntries::Change change) {
    for (const auto& [name, inode] : change) {
        if (const std::shared_ptr<Inode> replaced = findName(directory, name)) --replaced->links;
        if (inode) ++inode->links;
    }
    directory.entries.apply(std::move(change));
    touch(directory);
}

std::uint64_t Disk::largestSizeOf(const Inode& file) {
    if (!conditions_.capacity) return longestFile;
    std::erase_if(inodes_, [](const std::weak_ptr<Inode>& each) { return each.expired(); });
    std::uint64_t room = *conditions_.capacity;
    for (const std::weak_ptr<Inode>& each : inodes_) {
        const std::shared_ptr<Inode> other = each.lock();
        const bool takesRoom = other.get() != &file && (other->links != 0 || other->opens != 0);
        if (takesRoom) room -= std::min(room, other->contents.size());
    }
    return std::max(room, file.contents.size());
}

void Disk::losePower() {
    for (const std::weak_ptr<Inode>& each : inodes_) {
        if (const std::shared_ptr<Inode> inode = each.lock()) inode->links = 0;
    }
    root_->links = 1;
    recover(*root_, kernel_.choices.oneOf({0.0, 0.2, 0.5, 0.8, 1.0}));
}

void Disk::recover(Inode& directory, double chanceOfSurvival) {
    directory.entries.losePower(kernel_.choices, chanceOfSurvival);

    // A directory that was being moved may have both its names now. As `fsck` would, this takes the second away.
    DirectoryEntries::Change repairs;
    for (const auto& [name, inode] : directory.entries.names()) {
        if (inode->links != 0 && inode->isDirectory()) {
            repairs[name] = nullptr;
            continue;
        }
        ++inode->links;
        if (inode->isDirectory()) {
            recover(*inode, chanceOfSurvival);
        } else {
            inode->contents.losePower(kernel_.choices, chanceOfSurvival);
        }
    }
    directory.entries.apply(std::move(repairs));
    directory.entries.sync();
}

} // namespace pinwheel::detail::sim
