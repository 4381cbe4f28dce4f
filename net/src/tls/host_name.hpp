#pragma once

#include <pinwheel/core/result.hpp>

#include <openssl/types.h>

#include <string_view>

namespace pinwheel::detail {

/// Tells a client's `ssl` whom it is calling: what the certificate must be for, and what goes out as the server name
/// (SNI). Takes a name or an IP address in any form that a URL or an Address has it.
[[nodiscard]] Result<void> expectHost(SSL* ssl, std::string_view host);

} // namespace pinwheel::detail
