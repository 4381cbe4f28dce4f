#pragma once

#include <pinwheel/core/detail/label.hpp>
#include <pinwheel/core/detail/waker.hpp>
#include <pinwheel/core/idler.hpp>

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

namespace pinwheel::detail {

/// How any thread gets a reactor to run something. It is shared, so a sender can outlive the reactor.
///
/// Errands run on the loop in the order posted, and every accepted one runs. A stopping reactor refuses new work, but
/// accepts wake-ups until it is destroyed, because the clean-up of its fibers may be waiting for them.
class Inbox final : public WaitableIdler {
public:
    using Errand = std::move_only_function<void()>;

    /// Ordered from the most open to the least.
    enum class Accepts : std::uint8_t { Work, WakeUps, Nothing };

    /// Takes the errand if the inbox still accepts its `kind`; gives `Error::Stopped` if not. Any thread.
    /// From then on it accepts no more than `afterwards`.
    [[nodiscard]] Result<void> post(Accepts kind, Errand errand, Accepts afterwards = Accepts::Work);

    // The rest is for the reactor's thread only.

    void accept(Accepts kind) noexcept;
    [[nodiscard]] bool closeIfEmpty() noexcept;
    [[nodiscard]] bool empty() const noexcept { return taken_.empty() && !hasPosted_.load(std::memory_order_relaxed); }

    [[nodiscard]] int fd() const override { return waker_.fd(); }
    Poll poll() override { return empty() ? Poll::Idle : runErrands(); }
    bool prepareToSleep() override;
    void woke() override { waker_.announceAwake(); }

private:
    Poll runErrands();

    std::deque<Errand> taken_;
    /// Whether `posted_` has anything; written under the mutex. It is the work that `waker_`'s fences order.
    std::atomic<bool> hasPosted_ = false;
    Waker waker_;

    std::mutex mutex_;
    std::deque<Errand> posted_;
    Accepts accepts_ = Accepts::Work;
};

} // namespace pinwheel::detail
