#pragma once

#include <pinwheel/net/http_client.hpp>

#include <optional>
#include <string>
#include <vector>

namespace proxy {

struct Options {
    std::vector<std::string> upstreams; ///< At least one, each as `parseUpstream` gives it.
    /// How long an upstream may be silent, take nothing of a request, or have no connection free.
    pinwheel::Duration timeout = std::chrono::seconds{60};
    pinwheel::Duration connectTimeout = std::chrono::seconds{2};
    std::size_t connectionsPerUpstream = 10'000;  ///< On each shard.
    std::optional<pinwheel::TlsContext> tls = {}; ///< For upstreams that are https.
};

/// One route, which forwards every request and streams both bodies.
[[nodiscard]] pinwheel::HttpRouter routes(const Options& options);

} // namespace proxy
