#include <pinwheel/shard/runtime.hpp>

#include "runtime/outside_call.hpp"
#include "runtime/runtime_parts.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/this_shard.hpp>

namespace pinwheel {

const std::shared_ptr<detail::RuntimeParts>& detail::partsOf(const Runtime& runtime) noexcept { return runtime.parts_; }

Runtime::Runtime(const RuntimeOptions& options) : parts_{std::make_shared<detail::RuntimeParts>(*this, options)} {}

Runtime::~Runtime() {
    if (parts_->threads.cannotBeJoined()) {
        parts_->selfReference = parts_;
        return;
    }
    requestStop();
    wait();
}

std::shared_ptr<detail::OutsideCall> Runtime::startCall(unsigned shard, Serve serve, const detail::Label& label) {
    auto call = std::make_shared<detail::OutsideCall>(std::move(serve));
    const Result<void> posted =
        parts_->inboxes.post(shard, [call, &label] { detail::OutsideCall::start(call, label); });
    if (!posted) call->serve(std::make_exception_ptr(std::system_error{posted.error(), "Runtime::submitTo"}));
    return call;
}

void Runtime::callAndWait(unsigned shard, std::move_only_function<void()> function, const detail::Label& label,
                          Deadline deadline) {
    detail::Completion ended{"Runtime::submitTo"};
    detail::throwIfCancelled();
    if (detail::currentFiberOrNull() == nullptr) detail::throwIfThreadIsCancelled();
    const detail::RuntimeSerial runtime = parts_->serial();
    const bool isOwnShard = onShard() && detail::thisRuntime() == runtime && thisShard() == shard;
    std::optional<detail::ExternalWork> externalWork;
    if (detail::hasReactor() && !isOwnShard) externalWork.emplace();

    std::exception_ptr refusal;
    const auto serve = [&](std::exception_ptr why) {
        refusal = std::move(why);
        if (!refusal) {
            function();
            detail::destroyFiberLocals();
        }
        ended.signal();
    };
    const std::shared_ptr<detail::OutsideCall> call = startCall(shard, serve, label);

    detail::OutsideCallOperation operation{ended, call, runtime, shard};
    detail::awaitOperation(operation, deadline);
    if (refusal) std::rethrow_exception(refusal);
}

Result<void> Runtime::postTo(unsigned shard, std::move_only_function<void()> function, Deadline deadline) {
    return parts_->inboxes.postWhenRoom(shard, std::move(function), deadline);
}

Utilization Runtime::utilization() const { return parts_->loadMonitor.utilization(); }

unsigned Runtime::shardCount() const noexcept { return parts_->shardCount(); }

const Plan& Runtime::plan() const noexcept { return parts_->plan; }

void Runtime::requestStop() noexcept {
    // Once the stop has begun, a thread in `wait` may destroy this Runtime. The copy keeps the parts alive.
    const std::shared_ptr parts = parts_;
    parts->inboxes.requestStop();
}

void Runtime::stop() noexcept {
    const std::shared_ptr parts = parts_; // a copy, as in `requestStop`
    parts->inboxes.requestStop();
    if (detail::mayBlockThisThread()) parts->threads.join();
}

void Runtime::wait() noexcept { parts_->threads.join(); }

} // namespace pinwheel
