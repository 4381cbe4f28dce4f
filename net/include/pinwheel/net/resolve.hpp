#pragma once

#include <pinwheel/core/time.hpp>
#include <pinwheel/net/address.hpp>

#include <string_view>
#include <vector>

namespace pinwheel {

/// The addresses of `host:port`, best first, or of anything that `Address::parse` reads. Never none.
///
/// `getaddrinfo` runs on an `offload` thread. At the deadline it is left to finish by itself, which the reactor's
/// destructor waits for. Waits; fibers only.
[[nodiscard]] Result<std::vector<Address>> resolve(std::string_view hostAndPort, Deadline deadline = {});

} // namespace pinwheel
