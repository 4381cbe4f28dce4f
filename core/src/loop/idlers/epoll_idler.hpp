#pragma once

#include "io/source_poller.hpp"
#include "loop/idlers/idler_registry.hpp"

namespace pinwheel::detail {

/// The default idle callback, and the one place in which a reactor with descriptors sleeps.
///
/// The waitable idlers share this sleep, and none of them may miss a wake-up. So each is asked beforehand, any of them
/// can veto the sleep, and each that agreed is told afterwards.
class EpollIdler : NonCopyable {
public:
    /// Registers itself.
    EpollIdler(SourcePoller& poller, IdlerRegistry& idlers, SleepVeto& veto);

    /// Without blocking, fetches every event that is ready now.
    void fetchAll() noexcept;

private:
    /// The callback. Gives true if the call was idle time.
    [[nodiscard]] bool wait(Duration timeout) noexcept;
    void fetchWithoutBlocking() noexcept;
    /// False if there is a reason not to sleep.
    [[nodiscard]] bool prepareToSleep() noexcept;
    void announceAwake() noexcept;

    SourcePoller& poller_;
    IdlerRegistry& idlers_;
    SleepVeto& veto_;
    int lastEventCount_ = 0;
};

} // namespace pinwheel::detail
