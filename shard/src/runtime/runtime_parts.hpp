#pragma once

#include "messaging/doorbell.hpp"
#include "messaging/quiescence.hpp"
#include "observe/metric_registry.hpp"
#include "observe/stall_detector.hpp"
#include "observe/steal_meter.hpp"
#include "observe/steal_sampler.hpp"
#include "platform/linux/machine.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/shard/detail/observe/load.hpp>
#include <pinwheel/shard/detail/runtime/instances.hpp>
#include <pinwheel/shard/placement.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <unistd.h>

#include <atomic>
#include <latch>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

namespace pinwheel::detail {

class Shard;

/// The inside of a Runtime: its threads, from start to join, and what they share. Any thread may call it.
class Cluster : NonCopyable {
public:
    Cluster(Runtime& runtime, const RuntimeOptions& options);
    ~Cluster();

    void requestStop() noexcept;
    [[nodiscard]] bool stopping() const noexcept { return stopping_.load(std::memory_order_relaxed); }
    void join() noexcept;
    /// Whether the caller could never see the threads end: it is in a forked child, or in a `std::exit` from inside.
    [[nodiscard]] bool cannotBeJoined() const noexcept;
    /// Leaves this to the end of the process.
    void keepForEver(std::shared_ptr<Cluster> self) noexcept { self_ = std::move(self); }

    /// Runs `errand` on a shard's loop, unless the runtime is stopping. Throws `std::out_of_range`.
    template <std::invocable F>
    [[nodiscard]] Result<void> postFromOutside(unsigned shard, F errand) {
        const Member& member = memberOrThrow(shard);
        if (stopping()) return failure(Error::Stopped);
        return member.inbox->post(Inbox::Accepts::Work, std::move(errand));
    }
    /// As `postFromOutside`, but first waits until the shard has few enough of these queued.
    [[nodiscard]] Result<void> postWhenRoom(unsigned shard, std::move_only_function<void()> errand, Deadline deadline);
    /// Null once that runtime has been destroyed.
    [[nodiscard]] static std::shared_ptr<Inbox> inboxOf(RuntimeSerial runtime, unsigned shard) noexcept;

    [[nodiscard]] Utilization utilization() const;
    /// Before any `load`. Throws `std::system_error`.
    void startSamplingSteal();
    [[nodiscard]] LoadReading load(unsigned shard) noexcept;
    [[nodiscard]] const Plan& plan() const noexcept { return plan_; }
    [[nodiscard]] unsigned shardCount() const noexcept { return static_cast<unsigned>(plan_.shards.size()); }
    [[nodiscard]] RuntimeSerial serial() const noexcept { return serial_; }
    [[nodiscard]] unsigned ringCapacity() const noexcept { return ringCapacity_; }
    [[nodiscard]] std::span<Doorbell> doorbells() noexcept { return doorbells_; }
    [[nodiscard]] Quiescence& quiescence() noexcept { return quiescence_; }
    [[nodiscard]] StallDetector& stallDetector() noexcept { return stallDetector_; }
    [[nodiscard]] MetricRegistry& metrics() noexcept { return metrics_; }
    [[nodiscard]] Runtime& runtime() const noexcept { return runtime_; }
    [[nodiscard]] const LiveStats& liveStats(unsigned shard) const noexcept { return *members_[shard].liveStats; }

private:
    struct StopItem final : InboxItem {
        void run() noexcept override { shutdown(); }
    };

    /// All but `thread` is written by that thread before it counts down `ready_`.
    struct Member {
        Thread thread;
        std::unique_ptr<Shard> shard;
        std::shared_ptr<Inbox> inbox;
        std::shared_ptr<LiveStats> liveStats;
        StealMeter steal;
        StopItem stop;
        std::exception_ptr startFailure;
        SharedChannel<std::monostate> queuedPosts{1024}; ///< A token for each, as a semaphore between threads.
    };

    Cluster(Runtime& runtime, const RuntimeOptions& options, const Machine& machine);
    [[nodiscard]] Member& memberOrThrow(unsigned shard);
    void startThreads(const RuntimeOptions& options, const Machine& machine);
    void threadMain(unsigned number, Config config, const Machine& machine) noexcept;
    void settleThisThread(unsigned number, const Machine& machine);

    Runtime& runtime_;
    const Plan plan_;
    const RuntimeSerial serial_;
    const unsigned ringCapacity_;
    std::vector<Doorbell> doorbells_;
    Quiescence quiescence_;
    StallDetector stallDetector_;
    MetricRegistry metrics_;
    std::vector<Member> members_;
    StealSampler stealSampler_;

    std::latch ready_;
    std::latch gate_{1}; ///< Opens once `allStarted_` is decided.
    bool allStarted_ = false;
    std::once_flag memoryWarning_;

    std::atomic<bool> stopping_ = false; ///< Orders nothing: the inboxes' locks decide what is accepted.
    std::mutex joining_;
    const pid_t process_ = getpid();
    std::shared_ptr<Cluster> self_;
};

} // namespace pinwheel::detail
