#pragma once

#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/detail/loop/queue_idler.hpp>
#include <pinwheel/core/detail/loop/waker.hpp>

#include <atomic>
#include <concepts>
#include <memory>
#include <mutex>

namespace pinwheel::detail {

/// Something for a reactor's loop to run. Its sender provides the memory, so that posting a wake-up cannot fail.
class InboxItem : public Link, NonCopyable {
public:
    /// Called when it has left the inbox, which does not touch it again.
    virtual void run() = 0;

protected:
    InboxItem() = default;
    ~InboxItem() = default;

private:
    friend class Inbox;
    std::uint64_t number_ = 0; ///< Its place in the order of posting.
};

/// How any thread gets a reactor to run something. It is shared, so a sender can outlive the reactor.
///
/// Errands run on the loop in the order posted, and every accepted one runs. A stopping reactor refuses new work, but
/// accepts wake-ups until it is destroyed, because the clean-up of its fibers may be waiting for them.
class Inbox final : public QueueIdler {
public:
    /// Ordered from the most open to the least.
    enum class Accepts : std::uint8_t { Work, WakeUps, Nothing };

    /// Takes the errand if the inbox still accepts its `kind`; gives `Error::Stopped` if not. Any thread.
    /// From then on it accepts no more than `afterwards`.
    [[nodiscard]] Result<void> post(Accepts kind, InboxItem& errand, Accepts afterwards = Accepts::Work) noexcept;

    /// As above, for a function, which it keeps on the heap.
    template <std::invocable F>
    [[nodiscard]] Result<void> post(Accepts kind, F function, Accepts afterwards = Accepts::Work) {
        auto errand = std::make_unique<FunctionItem<F>>(std::move(function));
        const Result<void> posted = post(kind, *errand, afterwards);
        if (posted) (void)errand.release();
        return posted;
    }

    // The rest is for the reactor's thread only.

    /// Takes the errand back, if it is still queued.
    void withdraw(InboxItem& errand) noexcept;
    void accept(Accepts kind) noexcept;
    [[nodiscard]] bool closeIfEmpty() noexcept;
    [[nodiscard]] bool empty() const noexcept { return taken_.empty() && !hasPosted_.load(std::memory_order_relaxed); }

    [[nodiscard]] int fd() const override { return waker_.fd(); }
    Poll poll() override { return empty() ? Poll::Idle : runItems(); }
    bool prepareToSleep() override;
    void woke() override { waker_.announceAwake(); }
    void recordBacklog() noexcept override;
    [[nodiscard]] bool backlogRemains() noexcept override;

private:
    template <std::invocable F>
    class FunctionItem final : public InboxItem {
    public:
        explicit FunctionItem(F function) : function_{std::move(function)} {}
        void run() override {
            const std::unique_ptr<FunctionItem> self{this};
            function_();
        }

    private:
        F function_;
    };

    void takePosted() noexcept;
    Poll runItems();

    List<InboxItem> taken_;
    std::uint64_t lastMarked_ = 0;
    /// Whether `posted_` may have anything; written under the mutex. It is the work that `waker_`'s fences order.
    std::atomic<bool> hasPosted_ = false;
    Waker waker_;

    std::mutex mutex_;
    List<InboxItem> posted_;
    std::uint64_t lastPosted_ = 0;
    Accepts accepts_ = Accepts::Work;
};

} // namespace pinwheel::detail
