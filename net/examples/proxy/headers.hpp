#pragma once

// Which headers cross a proxy. Some describe only one connection, and each side of the proxy writes its own.

#include <pinwheel/net/http_client.hpp>

#include <string>
#include <vector>

namespace proxy {

/// The value of `X-Forwarded-For` for the upstream: the addresses that the client sent, and then the client's own.
[[nodiscard]] std::string forwardedFor(const pinwheel::HttpRequest& request);

/// The headers to send upstream. They point into `request` and `clients`, which `forwardedFor` gave.
[[nodiscard]] std::vector<pinwheel::HttpField> headersForUpstream(const pinwheel::HttpRequest& request,
                                                                  const std::string& clients);

/// The protocols to offer the upstream, if any.
[[nodiscard]] std::string_view upgradesForUpstream(const pinwheel::HttpRequest& request);

/// Gives the response the reply's status, length and headers, each on a line of its own as it came.
void copyHead(const pinwheel::HttpReply& reply, pinwheel::HttpResponse& response);
/// As `copyHead`, but only the headers.
void copyHeaders(const pinwheel::HttpReply& reply, pinwheel::HttpResponse& response);

} // namespace proxy
