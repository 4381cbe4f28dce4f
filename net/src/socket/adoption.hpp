#pragma once

// Listening sockets that another process has made. No call waits; any thread, unless a call says otherwise.

#include <pinwheel/net/tcp_listener.hpp>

#include <optional>

namespace pinwheel::detail {

/// Fails, with an error whose message names `fd`, unless that is a listening TCP or Unix stream socket.
[[nodiscard]] Result<void> checkIsListener(int fd);

/// Adopts the one of the `inheritedListeners` that has `address`, if there is one. A reactor's thread only.
[[nodiscard]] Result<std::optional<TcpListener>> takeInherited(const Address& address);

} // namespace pinwheel::detail
