#pragma once

#include "messaging/inbound_rings.hpp"
#include "messaging/outbox.hpp"
#include "messaging/ring.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/messaging/message.hpp>

namespace pinwheel::detail {

/// A call may wait, so it needs a fiber; but most calls never wait, and a fiber for each would cost more than the call.
/// So one fiber serves a batch of calls from a ring, while the loop that started the fiber stands still.
///
/// If a call does wait, the loop gets the CPU back and goes on with the ring. The batch is then over, and the fiber
/// only finishes that one call. Its shard's thread only.
class CallServer : NonCopyable {
public:
    CallServer(InboundRings& inbound, Outbox& outbox) noexcept : inbound_{inbound}, outbox_{outbox} {}

    /// Serves `request`, and the calls right behind it in `ring`, until one waits or the slice is spent. A call that
    /// can get no fiber is answered with the reason. On the loop only, and the ring for the replies must exist.
    void serve(const Message& request, Ring& ring, WorkSlice& slice) noexcept;

private:
    /// What a serving fiber is doing. It is on that fiber's stack.
    struct Progress {
        PendingCall* call;
        bool hasWaited = false; ///< Set by the loop. From then on the Batch is gone.
    };

    /// What the loop lends to a serving fiber. It is on the loop's stack, so it lasts until the fiber waits or ends.
    struct Batch {
        const Message& firstRequest;
        Ring& ring;
        WorkSlice& slice;
        Progress* unfinished = nullptr; ///< Set while the fiber is serving.
    };

    /// The body of a serving fiber.
    void serveBatch(Batch& batch) noexcept;
    void refuse(PendingCall& call, unsigned caller) noexcept;

    InboundRings& inbound_;
    Outbox& outbox_;
};

} // namespace pinwheel::detail
