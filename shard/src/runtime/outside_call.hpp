#pragma once

#include "runtime/runtime_directory.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <exception>
#include <functional>
#include <memory>
#include <utility>

namespace pinwheel::detail {

/// A call from outside the runtime, which its caller and its shard share.
class OutsideCall final : GroupInboxItem {
public:
    using Serve = std::move_only_function<void(std::exception_ptr refusal)>;

    explicit OutsideCall(Serve serve) noexcept : serve_{std::move(serve)} {}

    /// On the shard's loop.
    static void start(const std::shared_ptr<OutsideCall>& call, const Label& label) {
        try {
            // Not queued, so that the call starts ahead of whatever was sent after it.
            const FiberOptions options{
                .label = &label, .activity = call->senderActivity(), .start = FiberStart::AtOnce};
            call->fiber_ = startFiber([call] { call->serve(nullptr); }, options);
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
    /// lack of memory: the call is its own inbox item. That is in the call's group, so it cannot overtake the start.
    static void cancel(const std::shared_ptr<OutsideCall>& call, Inbox& inbox) noexcept {
        call->whileCancelling_ = call;
        const Result<void> posted = inbox.post(Inbox::Accepts::WakeUps, static_cast<InboxItem&>(*call));
        if (!posted) call->whileCancelling_.reset();
    }

private:
    void runInGroup() noexcept override {
        const std::shared_ptr<OutsideCall> self = std::move(whileCancelling_);
        fiber_.cancel();
    }

    Serve serve_;
    FiberHandle fiber_;
    std::shared_ptr<OutsideCall> whileCancelling_; ///< Keeps the call alive while it is in the inbox.
};

/// A call from outside the runtime, as the Operation that its caller waits for.
struct OutsideCallOperation {
    Completion& ended;
    const std::shared_ptr<OutsideCall>& call;
    RuntimeSerial runtime;
    unsigned shard;

    [[nodiscard]] Result<void> waitForEnd(Deadline deadline) { return ended.wait(deadline); }

    [[nodiscard]] CancelRequest requestCancel() noexcept {
        const std::shared_ptr<Inbox> inbox = RuntimeDirectory::findInbox(runtime, shard);
        if (inbox) OutsideCall::cancel(call, *inbox);
        return CancelRequest::Pending;
    }
};

} // namespace pinwheel::detail
