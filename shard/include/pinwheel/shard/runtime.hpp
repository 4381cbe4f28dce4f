#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/shard/options.hpp>
#include <pinwheel/shard/placement.hpp>
#include <pinwheel/shard/utilization.hpp>

#include <concepts>
#include <future>
#include <memory>
#include <optional>

namespace pinwheel {
class Runtime;

namespace detail {
struct RuntimeParts;
class OutsideCall;
[[nodiscard]] const std::shared_ptr<RuntimeParts>& partsOf(const Runtime& runtime) noexcept;
} // namespace detail

/// Turns a machine's cores into shards: one pinned thread each, with its own reactor, sharing nothing.
///
/// Any thread may make any call. Those that wait park a fiber, and block any other caller; those that block always hold
/// the thread. A runtime cannot be used in a forked child.
///
///     Runtime runtime{{.shards = 4}};
///     const unsigned answer = runtime.run([] { return submitTo(3, thisShard); });
class Runtime {
public:
    /// Starts the shards, and blocks until all are running. Throws, naming the value at fault, if an option is invalid
    /// or a shard cannot start. The calling thread is never pinned.
    explicit Runtime(const RuntimeOptions& options = {});
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    /// Stops, and blocks until the threads have ended. Not from one of its own shards. During a `std::exit` from a
    /// fiber or a helper thread, and in a forked child, it does nothing.
    ~Runtime();

    /// `submitTo(0, function)`. The runtime goes on after the function returns.
    template <std::invocable F>
    detail::ValueOf<F> run(F&& function) {
        return submitTo(0, std::forward<F>(function));
    }

    /// Runs `function` on a fiber of `shard`, and gives its result or throws its exception. Throws `std::system_error`
    /// with `Error::Stopped` if the runtime is stopping, or `std::errc::operation_canceled` if a stop cancels the call.
    /// Waits until the call has ended; cancelling a calling fiber cancels the call.
    template <std::invocable F>
    detail::ValueOf<F> submitTo(unsigned shard, F&& function) {
        detail::Outcome<detail::ValueOf<F>> outcome;
        callAndWait(shard, [&] { outcome.capture(function); }, detail::labelOf<detail::WorkKind::Fiber, F>, {});
        return outcome.take();
    }

    /// As above, but the deadline cancels the call. If that ends it, gives `std::errc::timed_out`. Waits.
    template <std::invocable F>
    [[nodiscard]] Result<detail::ValueOf<F>> submitTo(unsigned shard, F&& function, Deadline deadline) {
        detail::Outcome<detail::ValueOf<F>> outcome;
        callAndWait(shard, [&] { outcome.capture(function); }, detail::labelOf<detail::WorkKind::Fiber, F>, deadline);
        return outcome.takeResult(deadline);
    }

    /// As `submitTo`, but never waits: the future gets what that would give or throw. It is for ordinary threads, since
    /// waiting for a `std::future` blocks.
    template <std::invocable F>
    [[nodiscard]] std::future<detail::ValueOf<F>> submitAsync(unsigned shard, F function) {
        std::packaged_task<detail::ValueOf<F>(std::exception_ptr)> task{
            [function = std::optional{std::move(function)}](std::exception_ptr refusal) mutable {
                detail::Outcome<detail::ValueOf<F>> outcome{.error = std::move(refusal)};
                if (!outcome.error) {
                    outcome.capture(*function);
                    function.reset(); // the future would keep its captures beyond the call's end
                    detail::destroyFiberLocals();
                }
                const CancelShield shield; // so that the future gets an error code, and never `Cancelled`
                return outcome.take();
            }};
        auto future = task.get_future();
        startCall(shard, std::move(task), detail::labelOf<detail::WorkKind::Fiber, F>);
        return future;
    }

    /// Has `shard` run `function` on its loop, where it may spawn but not wait. What is accepted runs; a stopping
    /// runtime gives `Error::Stopped`. Waits while 1,024 of these, of the caller's scheduling group, are queued for
    /// that shard.
    [[nodiscard]] Result<void> postTo(unsigned shard, std::move_only_function<void()> function, Deadline deadline = {});

    /// Every shard's figures as of now; after a stop they stand still. Never waits, and wakes no shard.
    [[nodiscard]] Utilization utilization() const;

    /// How many shards there are. The number never changes. Never waits.
    [[nodiscard]] unsigned shardCount() const noexcept;

    /// Where the shards were put, and why. Never waits.
    [[nodiscard]] const Plan& plan() const noexcept;

    /// Begins to stop: outside calls are refused, fibers are cancelled, and the shards serve each other's clean-up
    /// until all are quiet. Valid at any time, and more than once. Never waits.
    void requestStop() noexcept;

    /// `requestStop()`, then `wait()`. On a reactor's or a helper's thread it only requests, and never waits.
    void stop() noexcept;

    /// Blocks until something has stopped the runtime and its threads have ended. Not from one of its own shards.
    void wait() noexcept;

private:
    friend const std::shared_ptr<detail::RuntimeParts>& detail::partsOf(const Runtime& runtime) noexcept;

    /// Called once: with null on a fiber of the shard, or else with the reason why the call cannot run there.
    using Serve = std::move_only_function<void(std::exception_ptr refusal)>;

    std::shared_ptr<detail::OutsideCall> startCall(unsigned shard, Serve serve, const detail::Label& label);
    void callAndWait(unsigned shard, std::move_only_function<void()> function, const detail::Label& label,
                     Deadline deadline);

    std::shared_ptr<detail::RuntimeParts> parts_;
};

/// The calling shard's runtime. Never waits; shards only.
[[nodiscard]] Runtime& theRuntime() noexcept;

} // namespace pinwheel
