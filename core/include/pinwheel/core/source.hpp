#pragma once

#include <pinwheel/core/detail/io/readiness.hpp>

#include <memory>

namespace pinwheel {

/// Remembers whether something is worth reading or writing, and wakes whoever waits until it is.
///
/// Readiness is a hint that stays set until you unset it: try the operation, and on "would block" unset and wait. A
/// source that is closed or moved from reads as ready, so that the operation is tried and fails. Unless a call says
/// otherwise it never waits. Its reactor's thread only.
///
///     Source source = PINWHEEL_TRY(registerSource(fd));
///     for (;;) {
///         const ssize_t count = ::read(fd, buffer.data(), buffer.size());
///         if (count >= 0) return count;
///         if (errno != EAGAIN) return failure(std::error_code{errno, std::system_category()});
///         source.unsetReadable();
///         PINWHEEL_TRY(source.waitReadable());
///     }
class Source {
public:
    /// A closed source.
    Source() = default;
    /// Leaves the other source closed.
    Source(Source&&) noexcept = default;
    /// Closes this source, and takes over the other.
    Source& operator=(Source&& other) noexcept;
    /// To end other fibers' waits, call `close`, and let them return first.
    ~Source();

    /// A source with no descriptor, for state of your own: you set it and unset it. It starts out ready in neither
    /// direction.
    [[nodiscard]] static Source inMemory() { return Source{std::make_unique<detail::SourceState>()}; }

    /// Whether a read is worth trying. Asking in a tick counts as using the source.
    [[nodiscard]] bool isReadable() const { return isReady(detail::input); }
    /// As `isReadable`, for a write.
    [[nodiscard]] bool isWritable() const { return isReady(detail::output); }
    /// Says that a read is worth trying, and wakes whoever waits to read.
    void setReadable() noexcept { set(detail::input); }
    /// Says that a write is worth trying, and wakes whoever waits to write.
    void setWritable() noexcept { set(detail::output); }
    /// Says that a read would block. In a tick, the task can then sleep on this source.
    void unsetReadable() noexcept { unset(detail::input); }
    /// As `unsetReadable`, for a write.
    void unsetWritable() noexcept { unset(detail::output); }

    /// Returns once the source is readable, or gives `Error::Closed`. Waits.
    [[nodiscard]] Result<void> waitReadable(Deadline deadline = {}) {
        return waitFor(detail::input, deadline, "Source::waitReadable");
    }
    /// Returns once the source is writable, or gives `Error::Closed`. Waits.
    [[nodiscard]] Result<void> waitWritable(Deadline deadline = {}) {
        return waitFor(detail::output, deadline, "Source::waitWritable");
    }

    /// Leaves epoll, and ends all waits with `Error::Closed`. The descriptor stays open: close it after this.
    void close() noexcept;
    /// False for a source that is default-made, closed or moved from.
    [[nodiscard]] bool isOpen() const noexcept { return state_ != nullptr; }

private:
    using Direction = detail::Direction;
    friend Result<Source> registerSource(int fd);

    explicit Source(std::unique_ptr<detail::SourceState> state) noexcept : state_{std::move(state)} {}
    [[nodiscard]] bool isReady(Direction direction) const;
    void set(Direction direction) noexcept;
    void unset(Direction direction) noexcept;
    [[nodiscard]] Result<void> waitFor(Direction direction, Deadline deadline, const char* what);

    std::unique_ptr<detail::SourceState> state_;
};

/// Adds a non-blocking descriptor to this thread's epoll set, edge-triggered, in both directions. An error or hang-up
/// makes the source ready in both. The caller keeps the descriptor, and must keep it open while the source is. Never
/// waits; a reactor's thread only.
[[nodiscard]] Result<Source> registerSource(int fd);

} // namespace pinwheel
