#pragma once

#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <functional>

namespace pinwheel {

/// Names a registered idler of either kind. Never reused.
enum class IdlerId : std::uint64_t {};

/// Looks for outside events, blocking the thread for at most `timeout`. Gives true if the call was idle time, and
/// false if it was work. It may wake and spawn fibers, but must not wait as a fiber does.
using IdleCallback = std::move_only_function<bool(Duration timeout)>;

/// What one poll found.
enum class Poll : std::uint8_t {
    Idle,   ///< There was nothing to do.
    Worked, ///< The time counts as busy, and the reactor polls again before it sleeps.
};

/// An idler that lets the reactor sleep.
///
/// Two idle callbacks cannot both block, so a second one makes the reactor busy-wait. Any number of waitable
/// idlers share the epoll idler's one sleep instead. The reactor calls them on its own thread, where they must not
/// wait.
class WaitableIdler {
public:
    virtual ~WaitableIdler() = default;

    /// A descriptor that becomes readable to end the sleep. Epoll has it edge-triggered, so an eventfd need never be
    /// read.
    [[nodiscard]] virtual int fd() const = 0;

    /// Does what work there is, without blocking. Called on every turn of the reactor, so it should be cheap. Until a
    /// call returns, the stats count its time as whatever the reactor was doing before.
    virtual Poll poll() = 0;

    /// Asks the other side for a wake-up, then looks once more. False vetoes the sleep.
    virtual bool prepareToSleep() { return true; }

    /// Follows every `prepareToSleep()` that agreed, whether or not the reactor then slept.
    virtual void woke() {}
};

} // namespace pinwheel
