#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>

namespace pinwheel::detail {

struct PendingCall;

/// How the receiving shard runs a message.
enum class MessageKind : std::uint8_t {
    Post,        ///< On the loop, with no answer. Replies and cancellations are posts too.
    Call,        ///< On a fiber, with a reply.
    CleanUpCall, ///< A call that a destructor depends on, so neither a full ring nor `maxFibers` holds it back.
};

/// Something for another shard to run. A message is plain bytes, and with a ring's stamp it fills one cache line.
struct Message {
    static constexpr std::size_t capacity = 40;
    using Payload = std::array<std::byte, capacity>;

    /// A load that is wider than the store before it must wait until all earlier stores are done, and stores to a ring
    /// are slow. So this copies word by word.
    [[gnu::always_inline]] static void copy(Payload& to, const Payload& from) noexcept {
#pragma GCC unroll 5
        for (std::size_t offset = 0; offset < capacity; offset += sizeof(std::uint64_t)) {
            std::uint64_t word = 0;
            std::memcpy(&word, &from[offset], sizeof word);
            asm("" : "+r"(word)); // keeps the compiler from merging the words into wider moves
            std::memcpy(&to[offset], &word, sizeof word);
        }
    }

    /// What can travel inside a message.
    template <typename T>
    static constexpr bool fits = std::is_trivially_copyable_v<T> && sizeof(T) <= capacity && alignof(T) <= 8;

    /// Runs the message. A call's handler overwrites the message with the reply.
    void (*handler)(Message&) noexcept;
    /// Null for a post.
    PendingCall* call;
    alignas(8) Payload payload;
    MessageKind kind;
    ActivityId activity; ///< The sender's, which the receiver's time counts for. A reply keeps that of its call.

    template <typename T>
        requires fits<T>
    [[gnu::always_inline]] void store(const T& value) noexcept {
        Payload bytes{};
        std::memcpy(bytes.data(), static_cast<const void*>(std::addressof(value)), sizeof value);
        copy(payload, bytes);
    }

    template <typename T>
    [[nodiscard]] T& as() noexcept {
        return *std::launder(reinterpret_cast<T*>(payload.data()));
    }

    /// Makes this a message that calls `function` on the receiver's loop.
    template <std::invocable F>
        requires fits<F> && std::is_nothrow_invocable_v<F&>
    [[gnu::always_inline]] void become(const F& function) noexcept {
        handler = [](Message& self) noexcept { self.as<F>()(); };
        call = nullptr;
        kind = MessageKind::Post;
        store(function);
    }

    template <std::invocable F>
    [[nodiscard, gnu::always_inline]] static Message of(const F& function) noexcept {
        Message message;
        message.become(function);
        message.activity = currentActivity();
        return message;
    }
};

/// A place in which a message waits for room in a full ring, when its sender cannot wait.
struct HeldMessage {
    Message message;
    HeldMessage* next;
    std::uint64_t number; ///< The message's place in the order in which its outbox has held messages.
    bool isOnHeap;        ///< If so, the outbox deletes the place once the message is sent.
};

} // namespace pinwheel::detail
