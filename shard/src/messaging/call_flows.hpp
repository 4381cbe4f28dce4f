#pragma once

// A trace draws an arrow for each call between shards, and one for its reply. A call stays at one address until its
// reply has arrived, so that address names both.

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/messaging/call.hpp>

#include <cstdint>

namespace pinwheel::detail {

[[nodiscard]] inline std::uint64_t flowOfRequest(const PendingCall* call) noexcept {
    return reinterpret_cast<std::uintptr_t>(call);
}
[[nodiscard]] inline std::uint64_t flowOfReply(const PendingCall* call) noexcept { return flowOfRequest(call) + 1; }
[[nodiscard]] constexpr bool namesReply(std::uint64_t flow) noexcept { return flow % alignof(PendingCall) != 0; }

// A beginning must be marked before the message is sent, and an end after it has been taken.

inline void traceSending(std::uint64_t flow) noexcept { traceFlow(TraceEvent::Kind::FlowBegan, flow); }
inline void traceArrival(std::uint64_t flow) noexcept { traceFlow(TraceEvent::Kind::FlowEnded, flow); }

} // namespace pinwheel::detail
