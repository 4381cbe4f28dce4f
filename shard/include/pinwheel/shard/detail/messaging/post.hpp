#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/shard/detail/messaging/message.hpp>

#include <memory>

namespace pinwheel::detail {

/// Whether a message to `shard` would be taken at once. Throws `std::out_of_range` if there is no such shard.
[[nodiscard]] Result<bool> hasRoom(unsigned shard, const char* what);

/// Sends after all that is queued for `shard`, waiting for room if need be.
[[nodiscard]] Result<void> send(unsigned shard, const Message& message, Deadline deadline, const char* what);

/// Never waits: if the ring is full, keeps the message on the heap. False once the whole runtime has gone quiet.
bool sendAtOnce(unsigned shard, const Message& message);

/// A one-way message, which owns its function: a small, plain function is inside the message, and any other is on
/// the heap.
template <std::invocable F>
class Post : NonCopyable {
public:
    template <typename G>
    Post(std::in_place_t, G&& function) {
        if constexpr (Message::fits<F>) {
            message_.become([copy = F{function}]() mutable noexcept { run(copy); });
        } else {
            boxed_ = std::make_unique<F>(std::forward<G>(function));
            message_.become([box = boxed_.get()]() noexcept { run(*std::unique_ptr<F>{box}); });
        }
        message_.activity = currentActivity();
    }

    [[nodiscard]] const Message& message() const noexcept { return message_; }

    /// The message is on its way, and the function is now the receiver's to destroy.
    void sent() noexcept {
        (void)boxed_.release(); // the message has the pointer
    }

private:
    static void run(F& function) noexcept { runGuarded(labelOf<WorkKind::Post, F>, function); }

    Message message_;
    std::unique_ptr<F> boxed_;
};

} // namespace pinwheel::detail
