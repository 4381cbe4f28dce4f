#pragma once

// What a user can set on an `X509_STORE`, other than its certificates and revocation lists.

#include <openssl/types.h>

namespace pinwheel::detail {

/// Copies the parameters and all the callbacks. Flags that `target` has stay set. Throws `std::system_error`.
void copyStoreSettings(const X509_STORE* source, X509_STORE* target);

/// Whether `store` has `ex_data`. That cannot be copied, since each store would free it.
[[nodiscard]] bool hasExData(const X509_STORE* store) noexcept;

} // namespace pinwheel::detail
