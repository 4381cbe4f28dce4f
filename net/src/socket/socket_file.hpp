#pragma once

#include <pinwheel/net/address.hpp>

#include <memory>

namespace pinwheel::detail {

/// Binds `fd`, a socket of `type`. If that makes a file, gives an owner that removes the file; else null. A process
/// that is killed leaves its socket's file behind, so a file at which nobody listens is taken over.
[[nodiscard]] Result<std::shared_ptr<void>> bindSocket(int fd, int type, const Address& address);

} // namespace pinwheel::detail
