#pragma once

#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/detail/io/readiness.hpp>

#include <sys/epoll.h>

#include <array>

namespace pinwheel::detail {

[[nodiscard]] inline timespec toTimespec(Duration duration) noexcept {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
    return {seconds.count(), (duration - seconds).count()};
}

/// One epoll instance, which turns edges into the readiness of sources.
///
/// A whole batch of events is marked before any user's code runs, so no event can name a source that has gone.
class Epoll : NonCopyable {
public:
    explicit Epoll(bool usePwait2);

    [[nodiscard]] Result<void> watch(SourceState& source) noexcept;
    /// Watches a descriptor whose only purpose is to end the sleep.
    [[nodiscard]] Result<void> watchForWakeUp(int fd) noexcept;
    /// Must come before `close`: a duplicate or a child process would keep the registration alive.
    void forget(int fd) noexcept;

    /// What one call found. An edge is reported once, so nobody may sleep before each has been acted on.
    struct Found {
        int sources = 0;       ///< How many it marked.
        bool wakeUp = false;   ///< A descriptor from `watchForWakeUp` fired.
        bool complete = false; ///< The kernel had no more.
    };

    /// Blocks for at most `timeout`, less if a signal comes.
    Found wait(Duration timeout) noexcept;
    /// Without blocking, fetches all that is ready now, however many calls that takes.
    Found fetchAll() noexcept;

private:
    [[nodiscard]] Result<void> add(int fd, std::uint32_t events, SourceState* source) noexcept;
    [[nodiscard]] int fetch(Duration timeout) noexcept;

    Descriptor fd_;
    bool usePwait2_;
    int watched_ = 0;
    List<SourceState> sources_; ///< So that a source can tell, by being unlinked, that it has outlived this.
    std::array<epoll_event, 256> events_{};
};

} // namespace pinwheel::detail
