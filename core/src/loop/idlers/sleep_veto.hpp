#pragma once

namespace pinwheel::detail {

/// Calls off the reactor's next sleep. It is for news that leaves nothing in the run queue and yet needs another turn,
/// such as a new idler or a stop.
class SleepVeto {
public:
    void raise() noexcept { raised_ = true; }
    void clear() noexcept { raised_ = false; }
    [[nodiscard]] bool isRaised() const noexcept { return raised_; }

private:
    bool raised_ = false;
};

} // namespace pinwheel::detail
