#pragma once

// A cross-shard call lives on its caller's stack, and the caller does not return until the other shard has let go of
// it. Whatever the other shard writes there is published by the reply, which is its last access.

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/shard/detail/messaging/message.hpp>

#include <optional>
#include <span>

namespace pinwheel::detail {

/// The answers that one caller is still owed: a reply for each call, and a receipt for each cancellation.
struct Answers {
    Waiter waiter;
    unsigned owed = 0;

    void receiveOne() noexcept {
        --owed;
        if (owed == 0) waiter.complete();
    }
};

/// The part of a call that does not depend on its function.
struct PendingCall : NonCopyable {
    // No step of a call may need memory, so a call brings the places in which its messages wait for a full ring. Each
    // place passes from shard to shard with the messages that it is for. The places come first and start unset, so
    // that the usual call does not touch their cache lines.
    HeldMessage requestOrReply;
    HeldMessage cancellationOrReceipt;

    Message request;
    unsigned shard = 0;

    Answers* answers = nullptr; ///< Set while a reply is owed.
    std::exception_ptr refusal; ///< Why the other shard could not start the call.
    FiberHandle server;         ///< The call's fiber, once it has waited. Only the other shard touches this.

    /// Keeps a ManualClock from jumping while the other shard works. Unset on a reactor with a real clock.
    std::optional<ExternalWork> externalWork;

    void markAsCleanUp() noexcept { request.kind = MessageKind::CleanUpCall; }

    /// On the caller's shard, when the reply arrives.
    void replied() noexcept {
        externalWork.reset();
        Answers* const owedTo = answers;
        answers = nullptr;
        owedTo->receiveOne();
    }
};

/// Sends the calls and returns when none is running any more. If the deadline or a cancellation comes first, cancels
/// them and still waits. It reports neither event: each call's outcome says how that call ended.
void exchangeCalls(std::span<PendingCall* const> calls, Deadline deadline, const char* what);
void exchangeCall(PendingCall& call, Deadline deadline, const char* what);

/// One call of an `F`. The function must outlive the call.
///
/// A small function travels inside the request, and a small result inside the reply, so that the usual call moves one
/// cache line each way.
template <std::invocable F>
class Call : public PendingCall {
public:
    using Value = ValueOf<F>;

    void prepare(unsigned target, F& function) noexcept {
        shard = target;
        request.handler = serve;
        request.call = this;
        request.kind = MessageKind::Call;
        if constexpr (Message::fits<F>) {
            request.store(function);
        } else {
            request.store(std::addressof(function));
        }
    }

    /// How the call ended. Only after `exchangeCalls`.
    [[nodiscard]] Outcome<Value>& outcome() noexcept {
        if (refusal) [[unlikely]]
            outcome_.error = std::exchange(refusal, nullptr);
        return outcome_;
    }

private:
    using Stored = typename Outcome<Value>::Value;
    struct ReplyWithValue {
        Call* call;
        Stored value;
        void operator()() const noexcept {
            call->outcome_.value.emplace(value);
            call->replied();
        }
    };

    static void serve(Message& message) noexcept {
        auto* const call = static_cast<Call*>(message.call);
        F* function = nullptr;
        if constexpr (Message::fits<F>) {
            function = &message.as<F>();
        } else {
            function = message.as<F*>();
        }
        relabelCurrentFiber(labelOf<WorkKind::Fiber, F>);

        if constexpr (std::copy_constructible<Stored> && Message::fits<ReplyWithValue>) {
            Outcome<Value> here;
            here.capture(*function);
            if (here.value) [[likely]] {
                message.become(ReplyWithValue{call, *here.value});
                return;
            }
            call->outcome_.error = std::move(here.error);
        } else {
            call->outcome_.capture(*function);
        }
        message.become([call]() noexcept { call->replied(); });
    }

    Outcome<Value> outcome_;
};

} // namespace pinwheel::detail
