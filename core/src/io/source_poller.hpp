#pragma once

#include <pinwheel/core/detail/io/readiness.hpp>
#include <pinwheel/core/detail/platform/platform.hpp>

#include <memory>

namespace pinwheel::detail {

/// Turns the edges that the platform's Poller reports into the readiness of sources.
///
/// A whole batch of events is applied before any user's code runs, so no event can name a source that has gone.
class SourcePoller : NonCopyable {
public:
    explicit SourcePoller(bool useEpollPwait2) : poller_{platform().makePoller(useEpollPwait2)} {}

    [[nodiscard]] Result<void> add(SourceState& source) noexcept;
    /// Adds a descriptor whose only purpose is to end the sleep.
    [[nodiscard]] Result<void> addWakeUp(int fd) noexcept;
    /// A duplicate or a child process would keep a closed descriptor registered, so this must come before `close`.
    void remove(int fd) noexcept;

    [[nodiscard]] bool hasSources() const noexcept { return !sources_.empty(); }

    /// What one call found. An edge is reported only once, so the reactor must act on each before it sleeps.
    struct Found {
        int sources = 0;       ///< How many sources had an event.
        bool wakeUp = false;   ///< A descriptor from `addWakeUp` had one.
        bool complete = false; ///< No further event was ready.
    };

    /// Blocks for at most `timeout`, and for less if a signal comes.
    Found wait(Duration timeout) noexcept;
    /// Without blocking, fetches all that is ready now, however many calls that takes.
    Found fetchAll() noexcept;

private:
    std::unique_ptr<Poller> poller_;
    int descriptorCount_ = 0;
    /// Destroying the list unlinks the sources, which is how a source can tell that it has outlived its reactor.
    List<SourceState> sources_;
};

} // namespace pinwheel::detail
