#include <pinwheel/shard/runtime.hpp>

#include "cluster.hpp"

#include <pinwheel/core/detail/completion.hpp>
#include <pinwheel/core/detail/fiber_body.hpp>
#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/detail/threads.hpp>

namespace pinwheel {
namespace {

/// Starts an outside call on its own fiber, ahead of whatever was sent after it.
template <std::invocable F>
void startOutsideCall(F&& function, const detail::Label& label) {
    detail::Scheduler& scheduler = *detail::thisScheduler;
    detail::FiberControl& fiber = detail::createFiber(scheduler, std::forward<F>(function), label);
    fiber.detached = true;
    scheduler.runNow(fiber);
}

} // namespace

Runtime::Runtime(const RuntimeOptions& options) : cluster_{std::make_shared<detail::Cluster>(options)} {}

Runtime::~Runtime() {
    requestStop();
    wait();
}

void Runtime::callAndWait(unsigned shard, std::move_only_function<void()> function, const detail::Label& label) {
    detail::Completion ended{"Runtime::submitTo"};
    std::exception_ptr refusal;
    const auto serve = [&] {
        function();
        ended.signal();
    };
    const Result<void> posted = cluster_->postFromOutside(shard, [&] {
        try {
            startOutsideCall(serve, label);
            return;
        } catch (...) {
            refusal = std::current_exception();
        }
        ended.signal();
    });
    if (!posted) throw std::system_error{posted.error(), "Runtime::submitTo"};
    ended.wait();
    if (refusal) std::rethrow_exception(refusal);
}

Utilization Runtime::utilization() const { return cluster_->utilization(); }

unsigned Runtime::shardCount() const noexcept { return cluster_->shardCount(); }

const Plan& Runtime::plan() const noexcept { return cluster_->plan(); }

void Runtime::requestStop() noexcept {
    std::shared_ptr { cluster_ } -> requestStop(); // a copy, as a thread in `wait` may go on to destroy this
}

void Runtime::stop() noexcept {
    const std::shared_ptr cluster = cluster_;
    cluster->requestStop();
    if (detail::mayBlockThisThread()) cluster->join();
}

void Runtime::wait() noexcept { cluster_->join(); }

} // namespace pinwheel
