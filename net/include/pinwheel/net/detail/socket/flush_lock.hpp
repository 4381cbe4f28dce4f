#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <memory>

namespace pinwheel::detail {

/// A BufferedStream's writer flushes, and so does its reader before it waits. Both at once would send the same bytes
/// twice, so a flush that may wait holds this lock. Unlike a Mutex it can move, and it allocates only when contended.
class FlushLock {
public:
    /// Holds the lock, which must be free, for as long as it lives.
    class Guard : NonCopyable {
    public:
        explicit Guard(FlushLock& lock) noexcept : lock_{lock} { lock_.held_ = true; }
        ~Guard() {
            lock_.held_ = false;
            if (lock_.waiters_) lock_.waiters_->wakeAll();
        }

    private:
        FlushLock& lock_;
    };

    [[nodiscard]] bool isHeld() const noexcept { return held_; }

    /// All of these are woken when the lock is released.
    [[nodiscard]] WaitQueue& waiters() {
        if (!waiters_) waiters_ = std::make_unique<WaitQueue>();
        return *waiters_;
    }

private:
    std::unique_ptr<WaitQueue> waiters_;
    bool held_ = false;
};

} // namespace pinwheel::detail
