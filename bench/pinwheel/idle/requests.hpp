#pragma once

// The requests of `pinwheel idle`. Each asks for a number to be scrambled on the next shard, and checks the answer.

#include <pinwheel/net/tcp_stream.hpp>

#include <cstdint>
#include <functional>

namespace pinwheel::cli {

[[nodiscard]] constexpr std::uint64_t scramble(std::uint64_t number) noexcept { return ~number * 0x9e3779b97f4a7c15; }

/// Makes one request. Throws if it fails, or if the answer is wrong. Waits; fibers of its shard only.
using Requester = std::move_only_function<void(std::uint64_t number)>;

/// Calls the next shard directly.
[[nodiscard]] Requester messageRequester();

/// Connects to a server whose handler is `answerEchoRequests`. Waits.
[[nodiscard]] Requester echoRequester(const Address& server);

/// The handler of the echo workload's server. Waits.
void answerEchoRequests(TcpStream stream);

} // namespace pinwheel::cli
