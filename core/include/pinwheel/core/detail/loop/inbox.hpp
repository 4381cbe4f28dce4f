#pragma once

#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/detail/loop/queue_idler.hpp>
#include <pinwheel/core/detail/loop/waker.hpp>
#include <pinwheel/core/detail/sched/loop_work.hpp>

#include <array>
#include <atomic>
#include <concepts>
#include <memory>
#include <mutex>
#include <optional>

namespace pinwheel::detail {

/// Something for a reactor's loop to run. A wake-up that failed would leave a fiber waiting for ever, so the sender
/// provides the item's memory, and posting needs none.
class InboxItem : public Link, NonCopyable {
public:
    /// Called after the item has left the inbox, which does not touch the item again.
    virtual void run() = 0;

protected:
    InboxItem() = default;
    ~InboxItem() = default;

private:
    friend class Inbox;
    std::uint64_t number_ = 0; ///< The item's place in the order of posting.
};

/// An item that is work of the scheduling group and the activity that make it. It may wait for that group's turn,
/// behind only the group's own earlier items.
class GroupInboxItem : public InboxItem, LoopWork {
public:
    void run() final;

protected:
    GroupInboxItem() noexcept;
    ~GroupInboxItem() = default;

    /// None if the item was made outside a running reactor.
    [[nodiscard]] std::optional<ActivityId> senderActivity() const noexcept { return senderActivity_; }

    virtual void runInGroup() = 0;

private:
    void runDeferred() noexcept final;

    std::optional<ActivityId> senderActivity_;
};

/// How any thread gets a reactor to run something. A sender shares ownership, so it can outlive the reactor.
///
/// Items run on the loop in the order posted, but for a GroupInboxItem that waits for its turn. Every accepted item
/// runs. The clean-up of a stopping reactor's fibers may be waiting for wake-ups. So such a reactor refuses new work,
/// but accepts wake-ups until it is destroyed.
class Inbox final : public QueueIdler {
public:
    /// Ordered from the most open to the least.
    enum class Accepts : std::uint8_t { Work, WakeUps, Nothing };

    /// Takes the item if the inbox still accepts its `kind`; gives `Error::Stopped` if not. Any thread.
    /// From then on the inbox accepts no more than `afterwards`.
    [[nodiscard]] Result<void> post(Accepts kind, InboxItem& item, Accepts afterwards = Accepts::Work) noexcept;

    /// As above, for a function, which the inbox keeps on the heap.
    template <std::invocable F>
    [[nodiscard]] Result<void> post(Accepts kind, F function, Accepts afterwards = Accepts::Work) {
        return postOwned(kind, std::make_unique<FunctionItem<F>>(std::move(function)), afterwards);
    }

    /// As above, for a function that is work of the caller's scheduling group.
    template <std::invocable F>
    [[nodiscard]] Result<void> postInGroup(Accepts kind, F function) {
        return postOwned(kind, std::make_unique<GroupFunctionItem<F>>(std::move(function)), Accepts::Work);
    }

    // The rest is for the reactor's thread only.

    /// Takes the item back, if it is still queued.
    void withdraw(InboxItem& item) noexcept;
    void accept(Accepts kind) noexcept;
    /// Gives true if the inbox was empty, and it then accepts nothing more.
    [[nodiscard]] bool closeIfEmpty() noexcept;
    [[nodiscard]] bool empty() const noexcept { return taken_.empty() && !hasPosted_.load(std::memory_order_relaxed); }
    [[nodiscard]] bool hasHadSendersOutsideMain() const noexcept {
        return hasHadSendersOutsideMain_.load(std::memory_order_relaxed);
    }

    [[nodiscard]] int fd() const override { return waker_.fd(); }
    Poll poll() override { return empty() ? Poll::Idle : runItems(); }
    bool prepareToSleep() override;
    void woke() override { waker_.announceAwake(); }
    void recordBacklog(GroupId group) noexcept override;
    [[nodiscard]] bool backlogRemains(GroupId group) const noexcept override;
    [[nodiscard]] bool mayHaveWorkOutside(GroupId /*running*/) const noexcept override { return !empty(); }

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

    template <std::invocable F>
    class GroupFunctionItem final : public GroupInboxItem {
    public:
        explicit GroupFunctionItem(F function) : function_{std::move(function)} {}

    private:
        void runInGroup() override {
            const std::unique_ptr<GroupFunctionItem> self{this};
            function_();
        }

        F function_;
    };

    template <std::derived_from<InboxItem> Item>
    [[nodiscard]] Result<void> postOwned(Accepts kind, std::unique_ptr<Item> item, Accepts afterwards) noexcept {
        const Result<void> posted = post(kind, static_cast<InboxItem&>(*item), afterwards);
        if (posted) (void)item.release(); // the item deletes itself when it runs
        return posted;
    }

    void takePosted() noexcept;
    Poll runItems();

    List<InboxItem> taken_; ///< Moved out of `posted_`, so that running them needs no lock.
    /// Whether `posted_` may have anything; written under the mutex. It is the work that `waker_`'s fences order.
    std::atomic<bool> hasPosted_ = false;
    /// Set under the mutex, with the first item whose sender is in another scheduling group than "main".
    std::atomic<bool> hasHadSendersOutsideMain_ = false;
    Waker waker_;

    std::mutex mutex_;
    List<InboxItem> posted_;
    std::uint64_t lastPosted_ = 0;
    Accepts accepts_ = Accepts::Work;

    /// The number of the last item of each group's recorded backlog. The reactor's thread only.
    std::array<std::uint64_t, maxGroups> backlogEnds_{};
};

} // namespace pinwheel::detail
