#pragma once

// This program has its own recv, send, epoll_wait and so on, which count the calls and can make them fail. A sanitizer
// learns less from those than from its own, so the other tests are in other programs.

#include <atomic>
#include <cstdint>

namespace pinwheel::test::shim {

/// On the calling thread.
inline thread_local constinit std::uint64_t ioCalls = 0;
inline thread_local constinit std::uint64_t allocations = 0;

inline constinit std::atomic<std::uint64_t> eventFdWrites = 0;
/// Makes one socket or epoll call in three fail with EINTR, and cuts writes to a few bytes.
inline constinit std::atomic<bool> erratic = false;
/// While it is not zero, every accept fails with this.
inline constinit std::atomic<int> acceptError = 0;

} // namespace pinwheel::test::shim
