#pragma once

#include <pinwheel/core/detail/platform/file_platform.hpp>
#include <pinwheel/core/detail/sync/shared_wait_list.hpp>

#include <cstdint>
#include <mutex>

namespace pinwheel::detail {

/// Runs the syncs of one open file, one at a time, and remembers the first that fails. Any thread.
///
/// The kernel tells only one sync of a lost write. The next succeeds, though the data is gone, and so does one that
/// runs beside it. Since the syncs must take turns, the callers that wait for a turn share it: any sync that begins
/// after a call covers all that the caller had written.
///
/// The helper that has synced gives the turn back itself. The caller's fiber may have to wait long for its CPU, and
/// must not keep other groups and shards waiting meanwhile.
class SyncGate : NonCopyable {
public:
    /// Waits; fibers only.
    [[nodiscard]] Result<void> sync(FilePlatform& platform, int fd, SyncScope scope, Deadline deadline);

    /// The error of the first sync that failed.
    [[nodiscard]] Result<void> status() noexcept;

private:
    class Turn;

    /// The number of the last successful sync that did all that `scope` asks for.
    [[nodiscard]] std::uint64_t lastCovering(SyncScope scope) const noexcept;

    std::mutex mutex_;
    SharedWaitList waiters_;
    bool turnIsTaken_ = false;
    SyncScope nextScope_ = SyncScope::Data; ///< The most that any caller has asked for since the last sync began.
    std::uint64_t lastBegun_ = 0;
    std::uint64_t lastOfData_ = 0;
    std::uint64_t lastOfEverything_ = 0;
    std::error_code error_;
};

} // namespace pinwheel::detail
