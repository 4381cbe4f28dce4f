#pragma once

#include <pinwheel/net/address.hpp>

#include <memory>

namespace pinwheel::detail {

/// Binds `fd`, a socket of `type`. If that makes a file, gives an owner that removes it; else null. A socket's file at
/// which nobody answers is taken over, since a process that was killed leaves one behind.
[[nodiscard]] Result<std::shared_ptr<void>> bindSocket(int fd, int type, const Address& address);

} // namespace pinwheel::detail
