#pragma once

#include <pinwheel/shard/detail/runtime/instances.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <memory>

namespace pinwheel {

namespace detail {

/// The shard on which an object must be destroyed.
struct Home {
    RuntimeSerial runtime{};
    unsigned shard = 0;
};

/// Has `home` call `destroy(object)`; calls it here if this is `home`, or if `home` has ended.
void destroyAt(Home home, void* object, void (*destroy)(void*) noexcept) noexcept;

} // namespace detail

/// A `std::unique_ptr` that can go to any thread, and whose object is still destroyed on the shard that it came from.
///
/// From elsewhere, the destructor of `T` runs a little later on that shard's loop, so it must not wait. It runs in a
/// turn of the scheduling group that dropped the pointer. Once the runtime has ended, it runs in place. No call waits.
/// Any thread, one at a time.
///
///     ForeignPtr<Page> page = submitTo(owner, [&] { return makeForeign<Page>(cache.local().find(key)); });
///     render(*page);
///     page.reset(); // `owner` destroys the Page
template <typename T>
class ForeignPtr {
public:
    /// Owns nothing.
    ForeignPtr() = default;
    /// Makes the calling shard the object's home. Shards only.
    explicit ForeignPtr(std::unique_ptr<T> object) noexcept
        : object_{object.release(), SendHome{{detail::thisRuntime(), thisShard()}}} {}

    /// The object, or null. Using the object from another thread is safe only if `T` makes it so.
    [[nodiscard]] T* get() const noexcept { return object_.get(); }
    /// The object, which must exist.
    ///@{
    [[nodiscard]] T& operator*() const noexcept { return *object_; }
    [[nodiscard]] T* operator->() const noexcept { return get(); }
    ///@}
    /// Whether there is an object.
    [[nodiscard]] explicit operator bool() const noexcept { return object_ != nullptr; }
    /// The shard that will destroy the object.
    [[nodiscard]] unsigned homeShard() const noexcept { return object_.get_deleter().home.shard; }
    /// Has the home shard destroy the object, and leaves the pointer empty.
    void reset() noexcept { object_.reset(); }

private:
    struct SendHome {
        detail::Home home;
        void operator()(T* object) const noexcept {
            detail::destroyAt(home, const_cast<std::remove_cv_t<T>*>(object),
                              [](void* erased) noexcept { delete static_cast<T*>(erased); });
        }
    };

    std::unique_ptr<T, SendHome> object_{nullptr, SendHome{}};
};

/// As `std::make_unique`, with the calling shard as the object's home. Never waits; shards only.
template <typename T, typename... Args>
    requires std::constructible_from<T, Args...>
[[nodiscard]] ForeignPtr<T> makeForeign(Args&&... arguments) {
    return ForeignPtr<T>{std::make_unique<T>(std::forward<Args>(arguments)...)};
}

} // namespace pinwheel
