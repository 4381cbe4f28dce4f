#pragma once

#include "http/transport.hpp"

namespace pinwheel::detail {

/// `closeGracefully`, for a client that may still be taking responses out of the kernel's buffers. It updates its
/// windows as it does, and the first update after a close would reset the connection. So this stays until the client
/// closes, has had everything and is silent, or has taken nothing for `writeTimeout`. Waits.
void closeOnceDelivered(Transport& transport, Duration writeTimeout);

} // namespace pinwheel::detail
