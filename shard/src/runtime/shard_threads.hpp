#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/shard/detail/runtime/thread_latch.hpp>
#include <pinwheel/shard/options.hpp>

#include <atomic>
#include <exception>
#include <memory>
#include <vector>

namespace pinwheel::detail {

struct RuntimeParts;
class Shard;
class ThreadPlacer;
class ThreadProbe;

/// The threads of one runtime, from start to join.
///
/// A running shard may send to any other, so either all shards run or none does. Each thread first sets itself up and
/// then waits. Only when every set-up has succeeded do the threads run their reactors.
class ShardThreads : NonCopyable {
public:
    explicit ShardThreads(RuntimeParts& runtime);
    ~ShardThreads();

    /// Blocks until every shard is set up. If one fails, joins the threads and throws the first failure.
    void start(const RuntimeOptions& options, ThreadPlacer& placer);

    /// Blocks until the shards' threads have ended, and then ends the helper threads that observe them. Does nothing if
    /// the threads `cannotBeJoined`. Any thread but the shards' own.
    void join() noexcept;

    /// Whether the caller could never see the threads end: it is in a forked child, or in a `std::exit` from inside.
    [[nodiscard]] bool cannotBeJoined() const noexcept;

private:
    /// A shard's thread writes `shard` and `failure` before it counts down `setUpsLeft_`.
    struct Slot {
        Thread thread;
        std::unique_ptr<Shard> shard;
        std::exception_ptr failure;
    };

    void launchAll(const RuntimeOptions& options, ThreadPlacer& placer) noexcept;
    void launch(unsigned number, const RuntimeOptions& options, ThreadPlacer& placer);
    [[nodiscard]] std::exception_ptr firstFailure() const noexcept;

    // On the shard's thread.
    void threadMain(unsigned number, Config config, ThreadPlacer& placer) noexcept;
    void setUpShard(unsigned number);
    void runShard(Shard& shard, Reactor& reactor, std::unique_ptr<ThreadProbe> probe) noexcept;

    RuntimeParts& runtime_;
    std::vector<Slot> slots_;
    ThreadLatch setUpsLeft_;
    ThreadLatch decided_{1}; ///< Opens once `mayRun_` has its value.
    bool mayRun_ = false;
    std::atomic<bool> joinHasBegun_ = false; ///< Orders nothing.
    ThreadLatch joined_{1};
    const int processId_ = platform().processId();
};

} // namespace pinwheel::detail
