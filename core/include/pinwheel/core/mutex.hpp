#pragma once

#include <pinwheel/core/semaphore.hpp>

#include <cstdint>

namespace pinwheel {

// NOLINTBEGIN(readability-identifier-naming): the standard lock classes call these by name

/// A lock for many readers or one writer, which may be held across a wait. First come, first served.
/// Destroying it ends waits with `Error::Closed`, which the calls without a deadline throw as `std::system_error`.
///
/// The `lock...` calls wait, but are no cancellation points; the others never wait. One reactor's thread only.
class SharedMutex {
public:
    /// Takes the lock for writing.
    void lock() { Semaphore::requireLocked(lock({})); }
    /// Takes the lock for writing, or gives `std::errc::timed_out`.
    [[nodiscard]] Result<void> lock(Deadline deadline) { return take(all, deadline); }
    /// Takes the lock for writing, or gives false for "would block".
    [[nodiscard]] bool try_lock() { return permits_.tryAcquire(all); }
    /// Gives the writer's lock back. Any fiber or task of the reactor may do that.
    void unlock() noexcept { giveBack(all); }

    /// Takes the lock for reading. A writer that is waiting goes first.
    void lock_shared() { Semaphore::requireLocked(lock_shared({})); }
    /// Takes the lock for reading, or gives `std::errc::timed_out`.
    [[nodiscard]] Result<void> lock_shared(Deadline deadline) { return take(1, deadline); }
    /// Takes the lock for reading, or gives false for "would block".
    [[nodiscard]] bool try_lock_shared() { return permits_.tryAcquire(1); }
    /// Gives one reader's lock back.
    void unlock_shared() noexcept { giveBack(1); }

private:
    /// A reader takes one permit, and a writer all of them.
    static constexpr std::size_t all = SIZE_MAX;

    [[nodiscard]] Result<void> take(std::size_t permits, Deadline deadline) {
        detail::requireFiber("locking a mutex");
        const bool taken = permits_.takeAtOnce(permits);
        if (taken) return {};
        return permits_.waitForMutex(permits, deadline);
    }

    void giveBack(std::size_t permits) noexcept {
        if (permits > all - permits_.available()) detail::misuse("unlock", "was called on a mutex that is not locked");
        permits_.release(permits);
    }

    Semaphore permits_{all};
};

/// A lock that may be held across a wait, as a `std::mutex` may not. First come, first served.
///
/// `lock` waits, but is no cancellation point; the others never wait. One reactor's thread only.
///
///     const std::lock_guard lock{mutex};
///     PINWHEEL_TRY(stream.writeAll(message)); // no other fiber's bytes come in between
class Mutex : SharedMutex {
public:
    using SharedMutex::lock;
    using SharedMutex::try_lock;
    using SharedMutex::unlock;
};

// NOLINTEND(readability-identifier-naming)

} // namespace pinwheel
