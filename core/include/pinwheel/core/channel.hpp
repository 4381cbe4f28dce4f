#pragma once

// Bounded queues between fibers and tasks.
//
// Both ends can be copied. A channel closes when `close` is called on either end, or the last copy of either end goes.
// Then sends give `Error::Closed`, and so do receives once they have had all that was sent. An end that is default-made
// or moved from may only be assigned to or destroyed.

#include <pinwheel/core/detail/sync/channel_end.hpp>
#include <pinwheel/core/detail/sync/local_channel.hpp>
#include <pinwheel/core/detail/sync/shared_channel.hpp>

#include <memory>
#include <stdexcept>
#include <utility>

namespace pinwheel {

/// For one reactor's thread only. First come, first served, with no atomics.
template <typename T>
using Sender = detail::SendingEnd<detail::LocalChannel<T>>;
template <typename T>
using Receiver = detail::ReceivingEnd<detail::LocalChannel<T>>;

/// For any thread or shard. A call that waits parks a fiber, and blocks an ordinary thread.
template <typename T>
using ThreadSender = detail::SendingEnd<detail::SharedChannel<T>>;
template <typename T>
using ThreadReceiver = detail::ReceivingEnd<detail::SharedChannel<T>>;

/// Holds up to `capacity` values, at least 1, and takes memory only as it fills. Never waits.
template <std::move_constructible T>
[[nodiscard]] std::pair<Sender<T>, Receiver<T>> channel(std::size_t capacity) {
    return detail::makeChannel<detail::LocalChannel<T>>(capacity);
}

/// As `channel`, between threads. Never waits; any thread.
template <std::move_constructible T>
[[nodiscard]] std::pair<ThreadSender<T>, ThreadReceiver<T>> threadChannel(std::size_t capacity) {
    return detail::makeChannel<detail::SharedChannel<T>>(capacity);
}

} // namespace pinwheel
