#pragma once

// This program has its own recv, send, epoll_wait and so on, which count the calls and can make them fail. A sanitizer
// learns less from those than from its own, so the other tests are in other programs.

#include <pinwheel/net/address.hpp>

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

namespace pinwheel::test::shim {

/// On the calling thread.
inline thread_local constinit std::uint64_t socketCalls = 0;
inline thread_local constinit std::uint64_t epollWaits = 0;
inline thread_local constinit std::uint64_t allocations = 0;

inline constinit std::atomic<std::uint64_t> eventFdWrites = 0;
/// Makes one socket or epoll call in three fail with EINTR, and cuts writes to a few bytes.
inline constinit std::atomic<bool> erratic = false;
/// While it is not zero, every accept fails with this.
inline constinit std::atomic<int> acceptError = 0;

/// Counts down with each allocation of a thread that is not exempt. From zero, `allocationsToFail` of them fail.
inline constinit std::atomic<std::int64_t> allocationsUntilFailure = INT64_MAX;
inline constinit std::atomic<std::int64_t> allocationsToFail = 1;
inline thread_local constinit bool allocationsAreExempt = false;

/// `getaddrinfo` calls this for the addresses of a name, and looks nothing up.
inline constinit std::atomic<std::vector<Address> (*)(std::string_view name)> resolver = nullptr;

} // namespace pinwheel::test::shim
