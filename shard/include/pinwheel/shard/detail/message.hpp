#pragma once

#include <pinwheel/core/detail/fiber_control.hpp>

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

    /// What can travel inside a message.
    template <typename T>
    static constexpr bool fits = std::is_trivially_copyable_v<T> && sizeof(T) <= capacity && alignof(T) <= 8;

    /// Runs the message. A call's handler overwrites the message with the reply.
    void (*handler)(Message&) noexcept;
    /// Set for a call, which needs a fiber. Every other message runs on the receiver's loop.
    PendingCall* call;
    alignas(8) std::array<std::byte, capacity> payload;
    Role role = Role::Ordinary; ///< That of a call's fiber.

    template <typename T>
        requires fits<T>
    void store(const T& value) noexcept {
        std::memcpy(payload.data(), static_cast<const void*>(std::addressof(value)), sizeof value);
    }

    template <typename T>
    [[nodiscard]] T& as() noexcept {
        return *std::launder(reinterpret_cast<T*>(payload.data()));
    }

    /// A message that calls `function` on the receiver's loop.
    template <std::invocable F>
        requires fits<F> && std::is_nothrow_invocable_v<F&>
    [[nodiscard]] static Message of(const F& function) noexcept {
        Message message{[](Message& self) noexcept { self.as<F>()(); }, nullptr, {}};
        message.store(function);
        return message;
    }
};

} // namespace pinwheel::detail
