#pragma once

#include <pinwheel/core/detail/descriptor.hpp>
#include <pinwheel/core/detail/readiness.hpp>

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
class Epoll : Pinned {
public:
    explicit Epoll(bool usePwait2);

    [[nodiscard]] Result<void> watch(SourceState& source) noexcept;
    /// Watches a descriptor whose only purpose is to end the sleep.
    [[nodiscard]] Result<void> watchForWakeUp(int fd) noexcept;
    /// Must come before `close`: a duplicate or a child process would keep the registration alive.
    void forget(int fd) noexcept;

    /// Blocks for at most `timeout`, less if a signal comes. Gives the number of sources that it marked.
    int wait(Duration timeout) noexcept;

private:
    [[nodiscard]] Result<void> add(int fd, std::uint32_t events, SourceState* source) noexcept;
    [[nodiscard]] int fetch(Duration timeout) noexcept;

    Descriptor fd_;
    bool usePwait2_;
    List<SourceState> sources_; ///< So that a source can tell, by being unlinked, that it has outlived this.
    std::array<epoll_event, 256> events_{};
};

} // namespace pinwheel::detail
