#pragma once

#include <pinwheel/core/detail/sched/wait_set.hpp>

#include <concepts>
#include <initializer_list>

namespace pinwheel {

/// A source, a socket, a channel's receiver, a timer, a future, or a class of yours that asks one of these.
template <typename T>
concept Readable = requires(T& source) {
    { source.isReadable() } -> std::same_as<bool>;
};

/// Refers to any Readable, for the length of a call.
class AnyReadable {
public:
    /// Refers to `source`, which must outlive this object. Never waits.
    template <Readable T>
        requires(!std::same_as<std::remove_const_t<T>, AnyReadable>)
    AnyReadable(T& source) noexcept
        : source_{std::addressof(source)},
          ask_{[](const void* erased) { return static_cast<T*>(const_cast<void*>(erased))->isReadable(); }} {}

    /// Asks the source. Never waits.
    [[nodiscard]] bool isReadable() const { return ask_(source_); }

private:
    const void* source_;
    bool (*ask_)(const void*);
};

/// Gives the index of the first source that is readable: `waitAny({stream, receiver}, 1s)`. The call takes nothing from
/// any source, so follow it with a `try...` call. The sources must outlive the call. Waits; fibers only.
[[nodiscard]] Result<std::size_t> waitAny(std::initializer_list<AnyReadable> sources, Deadline deadline = {});

} // namespace pinwheel
