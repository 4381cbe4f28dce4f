#pragma once

#include <pinwheel/core/detail/sync/channel_end.hpp>
#include <pinwheel/core/detail/sync/local_channel.hpp>
#include <pinwheel/core/detail/sync/shared_channel.hpp>

#include <deque> // programs written against release 1.0 may rely on it
#include <memory>
#include <stdexcept>
#include <utility>

namespace pinwheel {

/// The sending end of a `channel`. Its reactor's thread only.
///
/// | Call | Does |
/// |---|---|
/// | `Result<void> send(value, deadline = {})` | Waits while the channel is full, and may yield after the send. |
/// | `Result<bool> trySend(value)` | Gives false for "would block". Never waits. |
/// | `void close()` | Closes the channel for both ends. Never waits. |
///
/// A send moves the value only if it succeeds.
template <typename T>
using Sender = detail::SendingEnd<detail::LocalChannel<T>>;

/// The receiving end of a `channel`. Its reactor's thread only.
///
/// | Call | Does |
/// |---|---|
/// | `Result<T> receive(deadline = {})` | Waits while the channel is empty. |
/// | `Result<std::optional<T>> tryReceive()` | Gives nothing for "would block". Never waits. |
/// | `bool isReadable()` | Whether a receive would not wait. Never waits. |
/// | `void close()` | Closes the channel for both ends. Never waits. |
template <typename T>
using Receiver = detail::ReceivingEnd<detail::LocalChannel<T>>;

/// A `Sender` for any thread or shard. A call that waits parks a fiber, and blocks an ordinary thread.
template <typename T>
using ThreadSender = detail::SendingEnd<detail::SharedChannel<T>>;

/// A `Receiver` for any thread or shard. A call that waits parks a fiber, and blocks an ordinary thread.
template <typename T>
using ThreadReceiver = detail::ReceivingEnd<detail::SharedChannel<T>>;

/// Makes a bounded queue between the fibers and tasks of one reactor: first come, first served, with no atomics. It
/// holds up to `capacity` values, at least 1, and takes memory only as it fills. Never waits.
///
/// Both ends can be copied. The channel closes when `close` is called on either end, or the last copy of either end
/// goes. Then sends give `Error::Closed`, and so do receives once they have had all that was sent. An end that is
/// default-made or moved from may only be assigned to or destroyed.
///
///     auto [sender, receiver] = channel<Job>(16);
///     PINWHEEL_TRY(sender.send(Job{}));
///     const Job job = PINWHEEL_TRY(receiver.receive(1s));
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
