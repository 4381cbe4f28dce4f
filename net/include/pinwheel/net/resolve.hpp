#pragma once

#include <pinwheel/core/time.hpp>
#include <pinwheel/net/address.hpp>

#include <string_view>
#include <vector>

namespace pinwheel {

/// The addresses of `host:port`, best first, or of anything that `Address::parse` reads. Never none.
///
/// `getaddrinfo` runs on a thread that no other work waits for. At the deadline, a look-up that has not started is
/// dropped, and one that has is left to finish by itself. Waits; fibers only.
///
///     const std::vector<Address> addresses = PINWHEEL_TRY(resolve("localhost:8080", 2s));
[[nodiscard]] Result<std::vector<Address>> resolve(std::string_view hostAndPort, Deadline deadline = {});

} // namespace pinwheel
