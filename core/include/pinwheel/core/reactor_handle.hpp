#pragma once

#include <pinwheel/core/task.hpp>

#include <memory>

namespace pinwheel {
namespace detail {
class Inbox;
}

/// Reaches a reactor from any thread, and may outlive it.
///
/// What it accepts gets at least one tick, in the order given. Once the reactor is stopping, has stopped or has gone,
/// each call gives `Error::Stopped`. No call waits, and the queue has no bound: for back-pressure use a
/// `threadChannel`.
class ReactorHandle {
public:
    /// Of no reactor.
    ReactorHandle() = default;
    explicit ReactorHandle(std::shared_ptr<detail::Inbox> inbox) noexcept : inbox_{std::move(inbox)} {}

    template <Task T>
    Result<void> schedule(T task) const {
        return send(detail::boxTask(std::move(task)));
    }

    template <detail::OneshotFunction F>
    Result<void> oneshot(F function) const {
        return send(detail::boxOneshot(std::move(function)));
    }

    Result<void> shutdown() const;

private:
    [[nodiscard]] Result<void> send(std::unique_ptr<detail::TaskControl> task) const;

    std::shared_ptr<detail::Inbox> inbox_;
};

} // namespace pinwheel
