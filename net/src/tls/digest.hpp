#pragma once

#include <openssl/types.h>

#include <array>
#include <span>
#include <string_view>

namespace pinwheel::detail {

/// A SHA-256. Each call below throws `std::system_error` if OpenSSL fails.
using TlsDigest = std::array<unsigned char, 32>;

[[nodiscard]] TlsDigest digestOfText(std::string_view text);
/// Stands for all of `parts`, in their order.
[[nodiscard]] TlsDigest digestOfParts(std::span<const TlsDigest> parts);
[[nodiscard]] TlsDigest fingerprintOf(const X509* certificate);

} // namespace pinwheel::detail
