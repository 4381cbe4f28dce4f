#pragma once

#include "tls/owned.hpp"

namespace pinwheel::detail {

/// A context with the system's policy, from openssl.cnf, that never asks for a passphrase. Throws `std::system_error`.
[[nodiscard]] OpenSslPtr<SSL_CTX> newSslContext();

/// A context to read files into. It refuses the keys that are too weak for `model`. Throws `std::system_error`.
[[nodiscard]] OpenSslPtr<SSL_CTX> newScratchContext(const SSL_CTX* model);

} // namespace pinwheel::detail
