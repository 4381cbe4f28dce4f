#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <csignal>
#include <initializer_list>
#include <memory>
#include <optional>

namespace pinwheel {

/// Turns POSIX signals into ordinary events.
///
/// While the object lives, the signals are caught on whichever thread they arrive, so no thread needs to block them.
/// Afterwards their earlier dispositions come back. Those also apply in a forked child, so a daemon must make its
/// Signals after the fork. Unless a call says otherwise it never waits. Its reactor's thread only.
///
///     Signals signals{SIGINT, SIGTERM};
///     const int number = PINWHEEL_TRY(signals.receive());
class Signals {
public:
    /// Starts to catch the signals. Throws if a signal cannot be caught, or another Signals has it.
    Signals(std::initializer_list<int> numbers);
    /// Takes over the signals. The other object may then only be assigned to or destroyed.
    Signals(Signals&&) noexcept;
    /// Stops catching this object's signals, and takes over the other's.
    Signals& operator=(Signals&&) noexcept;
    ~Signals();

    /// The number of the next signal. Waits.
    [[nodiscard]] Result<int> receive(Deadline deadline = {});
    /// Gives nothing for "would block".
    [[nodiscard]] Result<std::optional<int>> tryReceive();

    /// Whether a receive would not wait.
    [[nodiscard]] bool isReadable() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pinwheel
