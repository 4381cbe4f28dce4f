#include <pinwheel/shard/runtime.hpp>

#include "runtime/runtime_parts.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/this_shard.hpp>

namespace pinwheel {

/// A call from outside the runtime, which its caller and its shard share.
class detail::OutsideCall final : InboxItem {
public:
    using Serve = std::move_only_function<void(std::exception_ptr refusal)>;

    explicit OutsideCall(Serve serve) noexcept : serve_{std::move(serve)} {}

    /// On the shard's loop.
    static void start(const std::shared_ptr<OutsideCall>& call, const Label& label) {
        try {
            // Not queued, so that the call starts ahead of whatever was sent after it.
            call->fiber_ = startFiber([call] { call->serve(nullptr); }, {.label = &label, .start = FiberStart::AtOnce});
        } catch (...) {
            call->serve(std::current_exception());
        }
    }

    /// Once. The function is destroyed before this returns, though the call may live on.
    void serve(std::exception_ptr refusal) {
        Serve function = std::exchange(serve_, nullptr);
        function(std::move(refusal));
    }

    /// On the caller's thread, once. The caller cannot leave before the call has ended, so cancelling must not fail for
    /// lack of memory: the call is its own inbox item.
    static void cancel(const std::shared_ptr<OutsideCall>& call, Inbox& inbox) noexcept {
        call->whileCancelling_ = call;
        const Result<void> posted = inbox.post(Inbox::Accepts::WakeUps, static_cast<InboxItem&>(*call));
        if (!posted) call->whileCancelling_.reset();
    }

private:
    void run() noexcept override {
        const std::shared_ptr<OutsideCall> self = std::move(whileCancelling_);
        fiber_.cancel();
    }

    Serve serve_;
    FiberHandle fiber_;
    std::shared_ptr<OutsideCall> whileCancelling_; ///< Keeps the call alive while it is in the inbox.
};

const std::shared_ptr<detail::RuntimeParts>& detail::partsOf(const Runtime& runtime) noexcept { return runtime.parts_; }

namespace {

/// A call from outside the runtime, as the Operation that its caller waits for.
struct OutsideCallOperation {
    detail::Completion& ended;
    const std::shared_ptr<detail::OutsideCall>& call;
    detail::RuntimeSerial runtime;
    unsigned shard;

    [[nodiscard]] Result<void> waitForEnd(Deadline deadline) { return ended.wait(deadline); }

    [[nodiscard]] detail::CancelRequest requestCancel() noexcept {
        const std::shared_ptr<detail::Inbox> inbox = detail::RuntimeDirectory::findInbox(runtime, shard);
        if (inbox) detail::OutsideCall::cancel(call, *inbox);
        return detail::CancelRequest::Pending;
    }
};

} // namespace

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

    OutsideCallOperation operation{ended, call, runtime, shard};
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
