#include <pinwheel/shard/runtime.hpp>

#include "cluster.hpp"

#include <pinwheel/core/detail/completion.hpp>
#include <pinwheel/core/detail/fiber_body.hpp>
#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/detail/threads.hpp>

namespace pinwheel {
const std::shared_ptr<detail::Cluster>& detail::clusterOf(const Runtime& runtime) noexcept { return runtime.cluster_; }

Runtime::Runtime(const RuntimeOptions& options) : cluster_{std::make_shared<detail::Cluster>(*this, options)} {}

Runtime::~Runtime() {
    requestStop();
    wait();
}

std::shared_ptr<FiberHandle> Runtime::startCall(unsigned shard, Serve serve, const detail::Label& label) {
    struct Call {
        Serve serve;
        FiberHandle fiber = {};
    };
    const auto call = std::make_shared<Call>(std::move(serve));
    const Result<void> posted = cluster_->postFromOutside(shard, [call, &label] {
        detail::Scheduler& scheduler = *detail::thisScheduler;
        try {
            detail::FiberControl& fiber =
                detail::createFiber(scheduler, [call] { std::exchange(call->serve, nullptr)(nullptr); }, label);
            fiber.detached = true;
            call->fiber = FiberHandle{fiber};
            scheduler.runNow(fiber); // not queued, so that it starts ahead of whatever was sent after it
        } catch (...) {
            call->serve(std::current_exception());
        }
    });
    if (!posted) call->serve(std::make_exception_ptr(std::system_error{posted.error(), "Runtime::submitTo"}));
    return {call, &call->fiber};
}

void Runtime::callAndWait(unsigned shard, std::move_only_function<void()> function, const detail::Label& label,
                          Deadline deadline) {
    detail::Completion ended{"Runtime::submitTo"};
    if (isCancelled()) throw Cancelled{};
    const detail::RuntimeSerial runtime = cluster_->serial();
    std::exception_ptr refusal;
    const std::shared_ptr<FiberHandle> fiber = startCall(
        shard,
        [&](std::exception_ptr why) {
            refusal = std::move(why);
            if (!refusal) function();
            ended.signal();
        },
        label);

    bool over = false;
    try {
        over = ended.waitWhileWilling(deadline).has_value();
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): it is sticky, and a call that completes beats it
    }
    if (!over) {
        if (const auto inbox = detail::Cluster::inboxOf(runtime, shard)) {
            (void)inbox->post(detail::Inbox::Accepts::WakeUps, [fiber] { fiber->cancel(); });
        }
        ended.wait();
    }
    if (refusal) std::rethrow_exception(refusal);
}

Result<void> Runtime::postTo(unsigned shard, std::move_only_function<void()> function, Deadline deadline) {
    return cluster_->postWhenRoom(shard, std::move(function), deadline);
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
