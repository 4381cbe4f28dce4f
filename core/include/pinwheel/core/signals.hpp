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
/// While it lives, the signals are caught on whichever thread they arrive, so no thread needs to block them. Then their
/// earlier dispositions come back. In a forked child the earlier ones apply, so a daemon must make its Signals after
/// the fork. Unless a call says otherwise it never waits. Its reactor's thread only.
class Signals {
public:
    /// Throws if a signal cannot be caught, or another Signals has it.
    Signals(std::initializer_list<int> numbers);
    Signals(Signals&&) noexcept;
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
