#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/reactor.hpp>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <variant>
#include <vector>

namespace pinwheel::detail {

/// A thread outside the runtime has no rings, so it reaches a shard through the inbox of that shard's reactor. This
/// class is the way in for such posts, and for the request to stop, which closes it. Any thread.
class ShardInboxes : NonCopyable {
public:
    explicit ShardInboxes(unsigned shards) : destinations_(shards) {}

    /// On the shard's thread, once it has a reactor, and before any other call. Throws as `sharedInbox` does.
    void attachThisThread(unsigned shard) { destinations_[shard].inbox = sharedInbox(); }

    /// Has the shard's loop run `function` in the caller's group, or gives `Error::Stopped`. Never waits. Throws
    /// `std::out_of_range`.
    template <std::invocable F>
    [[nodiscard]] Result<void> post(unsigned shard, F function) {
        const Destination& destination = destinationOrThrow(shard);
        if (isStopping()) return failure(Error::Stopped);
        return destination.inbox->postInGroup(Inbox::Accepts::Work, std::move(function));
    }

    /// As `post`, but first waits until fewer than `maxQueuedPosts` functions from this call are queued for the shard,
    /// in the caller's group.
    [[nodiscard]] Result<void> postWhenRoom(unsigned shard, std::move_only_function<void()> function,
                                            Deadline deadline);

    /// For wake-ups, which a stopping shard still accepts.
    [[nodiscard]] const std::shared_ptr<Inbox>& inbox(unsigned shard) const noexcept {
        return destinations_[shard].inbox;
    }

    /// Refuses all further posts, and tells every shard to stop. Only the first call does anything.
    void requestStop() noexcept;
    [[nodiscard]] bool isStopping() const noexcept { return isStopping_.load(std::memory_order_relaxed); }

private:
    static constexpr std::size_t maxQueuedPosts = 1024;

    struct StopRequest final : InboxItem {
        void run() noexcept override { shutDownAfterDeferredWork(); }
    };

    /// A semaphore between threads: it holds a token for each queued function of `postWhenRoom`.
    struct Tokens {
        SharedChannel<std::monostate> channel{maxQueuedPosts};

        void release() {
            (void)channel.tryReceive(); // the caller has put a token in, and a token has no value
        }
    };

    struct Destination {
        std::shared_ptr<Inbox> inbox;
        StopRequest stopRequest; ///< Kept here so that a stop needs no memory.
        std::mutex mutex;        ///< For the map, whose elements stay where they are.
        std::map<GroupId, Tokens> tokensByGroup;
    };

    /// Null once a stop has closed the destination's tokens, or is about to.
    [[nodiscard]] Tokens* tokensOfThisGroup(Destination& destination);
    [[nodiscard]] Destination& destinationOrThrow(unsigned shard);

    const bool isSimulated_ = platform().isSimulated();
    std::vector<Destination> destinations_;
    std::atomic<bool> isStopping_ = false; ///< Orders nothing: the inboxes' locks decide what is accepted.
};

} // namespace pinwheel::detail
