#include "platform/sim/disk/file_platform.hpp"

#include "platform/sim/disk/file_description.hpp"
#include "platform/sim/disk/ring.hpp"

#include <cerrno>

namespace pinwheel::detail::sim {
namespace {

/// A call that blocks. It takes effect at the start of its delay or at the end, so a crash can come on either side.
template <std::invocable<const SystemCall&> F>
ValueOf<F, const SystemCall&> withDelay(F takeEffect) {
    if (thisWorld == nullptr) return systemFailure(EBADF);
    const SystemCall call;
    const Duration delay = call.kernel.choices.delayUpTo(call.world.diskConditions.longestDelay);
    const bool delayComesFirst = call.kernel.choices.happens(0.5);

    if (delayComesFirst) call.kernel.sleep(call.thread, delay, "the disk");
    if (call.process.isKilled) return systemFailure(EIO);
    auto result = takeEffect(call);
    if (!delayComesFirst) call.kernel.sleep(call.thread, delay, "the disk");
    return result;
}

/// A call on a path, which blocks and may fail. The log has `verb` and the path.
template <std::invocable<const SystemCall&, Disk&> F>
ValueOf<F, const SystemCall&, Disk&> onPath(const char* verb, const std::string& path, F takeEffect) {
    return withDelay([&](const SystemCall& call) {
        ValueOf<F, const SystemCall&, Disk&> result = systemFailure(EIO);
        const bool fails = call.kernel.choices.happens(call.world.diskConditions.chanceOfError);
        if (!fails) result = takeEffect(call, call.process.host.disk);
        call.kernel.log("{} {} {}: {}", call.process.name, verb, path, describeOutcome(result));
        return result;
    });
}

/// A call on an open file, which blocks.
template <std::invocable<FileDescription&> F>
ValueOf<F, FileDescription&> onFile(int fd, F takeEffect) {
    return withDelay([&](const SystemCall& call) -> ValueOf<F, FileDescription&> {
        return takeEffect(*PINWHEEL_TRY(FileDescription::find(call.world, fd)));
    });
}

/// A call on an open file, which a reactor's thread may make, and which therefore keeps the baton.
template <std::invocable<FileDescription&> F>
ValueOf<F, FileDescription&> onFileAtOnce(int fd, F takeEffect) {
    if (thisWorld == nullptr) return systemFailure(EBADF);
    const SystemCall call;
    return takeEffect(*PINWHEEL_TRY(FileDescription::find(call.world, fd)));
}

InodeStatus statusOfInode(const Inode& inode) noexcept {
    constexpr std::array kinds{InodeStatus::Kind::Regular, InodeStatus::Kind::Directory, InodeStatus::Kind::Other};
    return {.kind = kinds[std::to_underlying(inode.kind)],
            .size = inode.contents.size(),
            .permissions = inode.permissions,
            .modified = inode.modified,
            .changed = inode.modified};
}

Result<std::shared_ptr<Inode>> findOrCreate(Disk& disk, const std::string& path, OpenFlags flags) {
    Result<std::shared_ptr<Inode>> found = disk.find(path);
    const bool creates = flags.create && (flags.exclusive || !found);
    if (creates) return disk.create(path, Inode::Kind::File, flags.permissions);
    return found;
}

Result<int> openNow(const SystemCall& call, Disk& disk, const std::string& path, OpenFlags flags) {
    const std::shared_ptr<Inode> inode = PINWHEEL_TRY(findOrCreate(disk, path, flags));
    if (flags.directory && !inode->isDirectory()) return systemFailure(ENOTDIR);
    if (inode->isDirectory() && (flags.write || flags.create)) return systemFailure(EISDIR);
    if (inode->kind == Inode::Kind::Socket) return systemFailure(ENXIO);
    if (flags.truncate) {
        inode->contents.resize(0);
        disk.touch(*inode);
    }
    auto file = std::make_shared<FileDescription>(call.world, call.process.host, path, inode, flags.write);
    return call.world.descriptors().add(call.process, std::move(file));
}

/// The disk has no links, so the text alone tells.
bool leavesItsFolder(std::string_view path) noexcept {
    if (path.starts_with('/')) return true;
    int depth = 0;
    while (!path.empty() && depth >= 0) {
        const std::string_view name = path.substr(0, path.find('/'));
        path.remove_prefix(std::min(name.size() + 1, path.size()));
        if (name.empty() || name == ".") continue;
        depth += name == ".." ? -1 : 1;
    }
    return depth < 0;
}

/// A descriptor is closed by a system call of its own, so none is owned until the call that opened it has ended.
struct OpenedInode {
    int fd;
    InodeStatus status;
};

Result<FoundInode> takeOwnership(const Result<OpenedInode>& opened) noexcept {
    if (!opened) return failure(opened.error());
    return FoundInode{Descriptor{opened->fd}, opened->status, Storage::LocalDisk};
}

Result<OpenedInode> openBeneathNow(const SystemCall& call, const Folder& folder, const std::string& path) {
    if (path.empty()) return systemFailure(ENOENT);
    if (leavesItsFolder(path)) return systemFailure(EXDEV);
    Disk& disk = call.process.host.disk;
    const std::string wholePath = folder.path + '/' + path;
    const InodeStatus status = statusOfInode(*PINWHEEL_TRY(disk.find(wholePath)));
    const int fd = PINWHEEL_TRY(openNow(call, disk, wholePath, {}));
    return OpenedInode{fd, status};
}

class SimulatedFilePlatform final : public FilePlatform {
public:
    Result<Descriptor> open(const std::string& path, OpenFlags flags) noexcept override {
        const auto openPath = [&](const SystemCall& call, Disk& disk) { return openNow(call, disk, path, flags); };
        return Descriptor{PINWHEEL_TRY(onPath("opens", path, openPath))};
    }

    Storage storageOf(int fd) noexcept override {
        const Result<InodeStatus> status = statusOfOpen(fd);
        return status && status->kind == InodeStatus::Kind::Directory ? Storage::Special : Storage::LocalDisk;
    }

    Result<std::size_t> enableDirectIo(int fd) noexcept override {
        return onFileAtOnce(fd, [](FileDescription& file) { return file.enableDirectIo(); });
    }

    Result<void> close(Descriptor /*file*/) noexcept override { return {}; }

    Result<std::size_t> transfer(const IoCommand& command) noexcept override {
        return onFile(command.fd, [&](FileDescription& file) { return file.transfer(command); });
    }

    std::optional<std::size_t> readCached(int fd, std::uint64_t offset, std::span<char> buffer) noexcept override {
        using Count = Result<std::optional<std::size_t>>;
        const Count count =
            onFileAtOnce(fd, [&](FileDescription& file) -> Count { return file.readCached(offset, buffer); });
        return count.value_or(std::nullopt);
    }

    bool hasCachedPages(int fd, std::uint64_t offset, std::size_t length) noexcept override {
        const auto ask = [&](FileDescription& file) -> Result<bool> { return file.hasCachedPages(offset, length); };
        return onFileAtOnce(fd, ask).value_or(false);
    }

    Result<void> sync(int fd, SyncScope /*scope*/) noexcept override {
        return onFile(fd, [](FileDescription& file) { return file.sync(); });
    }

    Result<InodeStatus> statusOfOpen(int fd) noexcept override {
        return onFileAtOnce(fd,
                            [](FileDescription& file) -> Result<InodeStatus> { return statusOfInode(file.inode()); });
    }

    bool isRemoved(int fd, Storage /*storage*/) noexcept override {
        const auto hasNoLinks = [](FileDescription& file) -> Result<bool> { return file.inode().links == 0; };
        return onFileAtOnce(fd, hasNoLinks).value_or(false);
    }

    Result<void> truncate(int fd, std::uint64_t size) noexcept override {
        return onFile(fd, [&](FileDescription& file) { return file.truncate(size); });
    }

    Result<void> allocate(int fd, std::uint64_t size) noexcept override {
        return onFile(fd, [&](FileDescription& file) { return file.allocate(size); });
    }

    Result<void> setPermissions(int fd, unsigned permissions) noexcept override {
        return onFile(fd, [&](FileDescription& file) -> Result<void> {
            file.inode().permissions = permissions;
            return {};
        });
    }

    Result<void> tryLock(int fd) noexcept override {
        return onFile(fd, [](FileDescription& file) { return file.tryLock(); });
    }

    void unlock(int fd) noexcept override {
        const auto unlockFile = [](FileDescription& file) -> Result<void> {
            file.unlock();
            return {};
        };
        (void)onFileAtOnce(fd, unlockFile); // a file that is closed has no lock
    }

    Result<InodeStatus> statusOf(const std::string& path) noexcept override {
        return onPath("examines", path, [&](const SystemCall&, Disk& disk) -> Result<InodeStatus> {
            return statusOfInode(*PINWHEEL_TRY(disk.find(path)));
        });
    }

    Result<void> rename(const std::string& from, const std::string& to) noexcept override {
        return onPath("renames", from + " to " + to,
                      [&](const SystemCall&, Disk& disk) { return disk.rename(from, to); });
    }

    Result<void> remove(const std::string& path) noexcept override {
        return onPath("removes", path, [&](const SystemCall&, Disk& disk) { return disk.remove(path); });
    }

    Result<void> makeDirectory(const std::string& path) noexcept override {
        return onPath("makes the directory", path, [&](const SystemCall&, Disk& disk) -> Result<void> {
            PINWHEEL_TRY(disk.create(path, Inode::Kind::Directory, 0777));
            return {};
        });
    }

    Result<std::vector<std::string>> listDirectory(const std::string& path) override {
        return onPath("lists", path, [&](const SystemCall&, Disk& disk) -> Result<std::vector<std::string>> {
            const std::shared_ptr<Inode> directory = PINWHEEL_TRY(disk.find(path));
            if (!directory->isDirectory()) return systemFailure(ENOTDIR);
            std::vector<std::string> names;
            for (const auto& [name, inode] : directory->entries.names()) names.push_back(name);
            return names;
        });
    }

    Result<Folder> examineFolder(const std::string& path) override {
        const InodeStatus status = PINWHEEL_TRY(statusOf(path));
        if (status.kind != InodeStatus::Kind::Directory) return systemFailure(ENOTDIR);
        return Folder{.path = path, .device = 0, .storage = Storage::LocalDisk};
    }

    Result<FoundInode> openBeneath(const Folder& folder, const std::string& path, PathWalker /*walker*/) override {
        const auto openPath = [&](const SystemCall& call, Disk&) { return openBeneathNow(call, folder, path); };
        return takeOwnership(onPath("opens", folder.path + '/' + path, openPath));
    }

    std::optional<Result<FoundInode>> openCachedBeneath(const Folder& folder, const std::string& path) override {
        const SystemCall call;
        const bool isCached = call.kernel.choices.happens(call.world.diskConditions.chanceOfCacheHit);
        if (!isCached || call.process.isKilled) return std::nullopt;
        const Result<OpenedInode> opened = openBeneathNow(call, folder, path);
        call.kernel.log("{} opens {}/{} from the cache: {}", call.process.name, folder.path, path,
                        describeOutcome(opened));
        return takeOwnership(opened);
    }

    bool hasSystemCallFilter() noexcept override { return thisWorld->diskConditions.prefersHelpers; }

    Result<std::unique_ptr<IoRing>> makeRing(const RingOptions& /*options*/) override { return makeSimulatedRing(); }
};

constinit SimulatedFilePlatform filePlatformOfSimulations;

} // namespace

FilePlatform& simulatedFilePlatform() noexcept { return filePlatformOfSimulations; }

} // namespace pinwheel::detail::sim
