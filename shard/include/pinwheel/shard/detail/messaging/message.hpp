#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>

namespace pinwheel::detail {

struct PendingCall;

/// Something for another shard to run. It is plain bytes, and with a ring's stamp fills one cache line.
struct Message {
    static constexpr std::size_t capacity = 40;
    using Payload = std::array<std::byte, capacity>;

    /// Word by word: a load that is wider than the store before it must wait until all earlier stores are done, and
    /// those to a ring are slow.
    [[gnu::always_inline]] static void copy(Payload& to, const Payload& from) noexcept {
#pragma GCC unroll 5
        for (std::size_t offset = 0; offset < capacity; offset += sizeof(std::uint64_t)) {
            std::uint64_t word = 0;
            std::memcpy(&word, &from[offset], sizeof word);
            asm("" : "+r"(word)); // keeps the compiler from joining them
            std::memcpy(&to[offset], &word, sizeof word);
        }
    }

    /// What can travel inside a message.
    template <typename T>
    static constexpr bool fits = std::is_trivially_copyable_v<T> && sizeof(T) <= capacity && alignof(T) <= 8;

    /// Runs the message. A call's handler overwrites the message with the reply.
    void (*handler)(Message&) noexcept;
    /// Set for a call, which needs a fiber. Every other message runs on the receiver's loop.
    PendingCall* call;
    alignas(8) Payload payload;
    StopRole role; ///< That of a call's fiber.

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
        role = StopRole::Ordinary;
        store(function);
    }

    template <std::invocable F>
    [[nodiscard, gnu::always_inline]] static Message of(const F& function) noexcept {
        Message message;
        message.become(function);
        return message;
    }
};

/// Room for a message that must wait for a full ring, and whose sender cannot.
struct HeldMessage {
    Message message;
    HeldMessage* next;
    bool isOnHeap; ///< The outbox deletes it once it is sent.
};

} // namespace pinwheel::detail
