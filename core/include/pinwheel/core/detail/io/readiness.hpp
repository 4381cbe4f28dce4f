#pragma once

#include <pinwheel/core/detail/sched/wait_set.hpp>

#include <memory>

namespace pinwheel::detail {

/// Whether one direction of a source is worth trying, and who waits until it is.
struct Readiness {
    bool ready = false;
    WaitQueue waiters;

    void set() noexcept {
        ready = true;
        waiters.wakeAll();
    }
};

/// Hears of a descriptor's input on the loop, where a waiter would need a fiber or a task.
class InputListener {
public:
    /// Epoll has reported input or a hang-up. This must not wait, and must close no source.
    virtual void onInput() noexcept = 0;

protected:
    ~InputListener() = default;
};

/// The readiness of one descriptor. Epoll points at the state, so the state stays in one place while its `Source`
/// moves.
struct SourceState : Link {
    Readiness input;
    Readiness output;
    InputListener* listener = nullptr;
    int fd = -1;
    /// A hang-up, an error or urgent data was seen. No further edge need come, so a short read no longer shows that
    /// all has been read.
    bool exceptional = false;
    bool timesInput = false;
    /// With `timesInput`: when epoll last reported input that ended a silence.
    Clock::time_point inputSince;
    ThreadChecker threadChecker;
    /// Ready for good once the peer will send nothing more, even while some of its input is unread.
    Readiness hangUp;
};

using Direction = Readiness SourceState::*;
inline constexpr Direction input = &SourceState::input;
inline constexpr Direction output = &SourceState::output;

/// Asks a source, which is null once closed. In a tick, asking counts as using the source.
[[nodiscard]] inline bool readyOrClosed(SourceState* source, Direction direction) {
    if (source != nullptr) return noteReadiness((source->*direction).ready, (source->*direction).waiters);
    noteReady();
    return true;
}

/// As `readyOrClosed`, but a "yes" is checked with the kernel, for callers that will then wait on nothing else.
[[nodiscard]] bool reallyReadable(SourceState* source);

/// `registerSource` for the library's own sockets, which work on the state directly.
[[nodiscard]] Result<std::unique_ptr<SourceState>> registerDescriptor(int fd);
/// Takes the descriptor out of epoll, and wakes all that wait for it. They then find its owner closed.
void deregister(std::unique_ptr<SourceState> state) noexcept;
/// As `deregister`, for an owner that is being destroyed: the waiters are orphaned.
void deregisterAndOrphan(std::unique_ptr<SourceState> state) noexcept;

} // namespace pinwheel::detail
