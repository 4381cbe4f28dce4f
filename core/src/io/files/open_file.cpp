#include "io/files/open_file.hpp"

#include "io/files/file_call.hpp"

namespace pinwheel::detail {
namespace {

File::Create creationOf(const File::Options& options) noexcept {
    return options.create.value_or(options.mode == File::Mode::Read ? File::Create::Never : File::Create::IfMissing);
}

/// The work is empty: the helper closes the descriptor by destroying it. So if no helper can be had, or the reactor
/// ends first, it is closed in place all the same.
void closeOnHelper(Descriptor descriptor) noexcept {
    try {
        thisReactor->files.helpers().submit([closed = std::move(descriptor)] {});
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): see above
    }
}

} // namespace

Result<std::shared_ptr<OpenFile>> OpenFile::open(FilePlatform& platform, const std::string& path,
                                                 const File::Options& options) {
    const File::Create create = creationOf(options);
    const bool truncates = options.mode == File::Mode::Truncate;
    const OpenFlags flags{.write = options.mode != File::Mode::Read,
                          .create = create != File::Create::Never,
                          .exclusive = create == File::Create::New,
                          .truncate = truncates && !options.direct,
                          .permissions = options.permissions};

    auto file = std::make_shared<OpenFile>(platform);
    file->descriptor_ = PINWHEEL_TRY(platform.open(path, flags));
    file->fd_ = file->descriptor_.get();
    file->storage_ = platform.storageOf(file->fd_);
    const Result<InodeStatus> status = platform.statusOfOpen(file->fd_);
    file->isRegular_ = !status || status->kind == InodeStatus::Kind::Regular;
    if (!options.direct) return file;

    const Result<void> madeDirect = file->makeDirect(truncates);
    if (madeDirect) return file;
    if (flags.exclusive) (void)platform.remove(path); // so that the caller can try again without direct I/O
    return failure(madeDirect.error());
}

std::shared_ptr<OpenFile> OpenFile::adopt(FilePlatform& platform, Descriptor descriptor, Storage storage) {
    auto file = std::make_shared<OpenFile>(platform);
    file->fd_ = descriptor.get();
    file->descriptor_ = std::move(descriptor);
    file->storage_ = storage;
    file->isRegular_ = true;
    return file;
}

/// The file is emptied last, so that a refusal loses nothing.
Result<void> OpenFile::makeDirect(bool truncates) noexcept {
    if (storage_ == Storage::Special) return failure(Error::NoDirectIo);
    alignment_ = PINWHEEL_TRY(platform_.enableDirectIo(fd_));
    if (!truncates || !isRegular_) return {}; // `O_TRUNC` leaves a device alone too
    return platform_.truncate(fd_, 0);
}

OpenFile::~OpenFile() {
    if (descriptor_.get() < 0) return;
    unlockIfLocked();
    if (thisReactor == nullptr || storage_ == Storage::Special) return;
    if (platform_.isRemoved(fd_, storage_)) closeOnHelper(std::move(descriptor_));
}

bool OpenFile::beginUse() noexcept {
    const std::uint64_t before = uses_.fetch_add(1, std::memory_order_acquire);
    return (before & closingBit) == 0;
}

void OpenFile::endUse() noexcept {
    const std::uint64_t before = uses_.fetch_sub(1, std::memory_order_release);
    if (before != closingBit + 1) return;
    const std::lock_guard lock{mutex_};
    closers_.notifyAll();
}

Result<void> OpenFile::sync(SyncScope scope, Deadline deadline) { return syncs_.sync(platform_, fd_, scope, deadline); }

Result<void> OpenFile::tryLock() noexcept {
    PINWHEEL_TRY(platform_.tryLock(fd_));
    lockingProcess_.store(detail::platform().processId(), std::memory_order_relaxed);
    return {};
}

/// A close alone frees the lock only with the last reference to the file, which the ring or a child that has yet to
/// `exec` may hold for a moment longer. A forked child must not free its parent's lock.
void OpenFile::unlockIfLocked() noexcept {
    const int locker = lockingProcess_.load(std::memory_order_relaxed);
    if (locker != 0 && locker == detail::platform().processId()) platform_.unlock(fd_);
}

Result<void> OpenFile::close(Deadline deadline) {
    uses_.fetch_or(closingBit, std::memory_order_relaxed);
    {
        std::unique_lock lock{mutex_};
        const auto isUnused = [this] { return uses_.load(std::memory_order_acquire) == closingBit; };
        PINWHEEL_TRY(closers_.wait(lock, isUnused, deadline, "a file's calls"));
    }
    return runFileOperation([this] { return closeNow(); }, deadline);
}

Result<void> OpenFile::closeNow() noexcept {
    std::unique_lock lock{mutex_};
    Descriptor descriptor = std::move(descriptor_);
    lock.unlock();
    if (descriptor.get() < 0) return failure(Error::Closed);

    unlockIfLocked();
    const Result<void> closed = platform_.close(std::move(descriptor));
    PINWHEEL_TRY(syncs_.status());
    return closed;
}

Result<OpenFile*> FileUse::begin(const char* what) const {
    PINWHEEL_TRY(beginFileCall(what));
    if (!file_) return failure(std::errc::bad_file_descriptor);
    if (!isOpen_) return failure(Error::Closed);
    return file_.get();
}

} // namespace pinwheel::detail
