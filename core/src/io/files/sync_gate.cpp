#include "io/files/sync_gate.hpp"

#include "io/files/file_call.hpp"

#include <algorithm>

namespace pinwheel::detail {

/// The right to make the next sync.
class SyncGate::Turn : NonCopyable {
public:
    /// With the mutex held.
    explicit Turn(SyncGate& gate) noexcept : gate_{gate} { gate_.turnIsTaken_ = true; }

    /// Gives back a turn whose sync was withdrawn.
    ~Turn() {
        if (wasUsed_) return;
        const std::lock_guard lock{gate_.mutex_};
        giveBack();
    }

    /// Syncs, and gives the turn back. Blocks.
    [[nodiscard]] Result<void> use(FilePlatform& platform, int fd) noexcept {
        wasUsed_ = true;
        std::unique_lock lock{gate_.mutex_};
        const SyncScope scope = std::exchange(gate_.nextScope_, SyncScope::Data);
        ++gate_.lastBegun_;
        lock.unlock();

        const Result<void> synced = platform.sync(fd, scope);

        lock.lock();
        if (synced) {
            gate_.lastOfData_ = gate_.lastBegun_;
            if (scope == SyncScope::Everything) gate_.lastOfEverything_ = gate_.lastBegun_;
        } else if (synced.error() != std::errc::invalid_argument) { // a file that has no sync has lost nothing
            gate_.error_ = synced.error();
        }
        giveBack();
        return synced;
    }

private:
    void giveBack() noexcept {
        gate_.turnIsTaken_ = false;
        gate_.waiters_.notifyAll();
    }

    SyncGate& gate_;
    bool wasUsed_ = false;
};

Result<void> SyncGate::sync(FilePlatform& platform, int fd, SyncScope scope, Deadline deadline) {
    countInReactor<&ReactorStats::numFileOperations>();
    std::unique_lock lock{mutex_};
    const std::uint64_t begunBefore = lastBegun_;
    const auto isCovered = [&] { return lastCovering(scope) > begunBefore; };
    const auto needNotWait = [&] { return isCovered() || error_ || !turnIsTaken_; };
    nextScope_ = std::max(nextScope_, scope);
    PINWHEEL_TRY(waiters_.wait(lock, needNotWait, deadline, "a sync"));
    if (isCovered()) return {};
    if (error_) return failure(error_);

    // A sync that began during the wait has reset the scope. If it gave EINVAL, it has neither covered nor failed this.
    nextScope_ = std::max(nextScope_, scope);
    Turn turn{*this};
    lock.unlock();
    return runOnFileHelper([&] { return turn.use(platform, fd); }, deadline);
}

std::uint64_t SyncGate::lastCovering(SyncScope scope) const noexcept {
    return scope == SyncScope::Data ? lastOfData_ : lastOfEverything_;
}

Result<void> SyncGate::status() noexcept {
    const std::lock_guard lock{mutex_};
    if (error_) return failure(error_);
    return {};
}

} // namespace pinwheel::detail
