#pragma once

#include <pinwheel/core/task.hpp>

#include <memory>

namespace pinwheel {
namespace detail {
class Inbox;
}

/// Reaches a reactor from any thread, and may outlive it.
///
/// A task that a handle accepts belongs to the caller's `currentGroup()`, and gets at least one tick, in the order
/// given within that group. Once the reactor is stopping, has stopped or has gone, each call gives `Error::Stopped`. No
/// call waits, and the queue has no bound: for back-pressure use a `threadChannel`.
///
///     const ReactorHandle handle = theReactor().handle();
///     // Later, on any thread:
///     PINWHEEL_TRY(handle.oneshot([] { reloadSettings(); }));
class ReactorHandle {
public:
    /// A handle of no reactor, whose calls all give `Error::Stopped`.
    ReactorHandle() = default;
    /// @cond
    explicit ReactorHandle(std::shared_ptr<detail::Inbox> inbox) noexcept : inbox_{std::move(inbox)} {}
    /// @endcond

    /// As `pinwheel::schedule`, on the handle's reactor.
    template <Task T>
    Result<void> schedule(T task) const {
        return send(detail::boxTask(std::move(task)));
    }

    /// As `pinwheel::oneshot`, on the handle's reactor.
    template <detail::OneshotFunction F>
    Result<void> oneshot(F function) const {
        return send(detail::boxOneshot(std::move(function)));
    }

    /// Has the reactor begin to stop, after the work that it has accepted so far. It accepts no more.
    Result<void> shutdown() const;

private:
    [[nodiscard]] Result<void> send(std::unique_ptr<detail::TaskControl> task) const;

    std::shared_ptr<detail::Inbox> inbox_;
};

} // namespace pinwheel
