#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <concepts>
#include <cstdint>
#include <memory>

namespace pinwheel {
namespace detail {

[[nodiscard]] std::uint64_t newFiberLocalKey() noexcept;
/// The current fiber's value, made by `make` if it has none.
[[nodiscard]] void* fiberLocal(std::uint64_t key, std::shared_ptr<void> (*make)());

} // namespace detail

/// As `thread_local`, for each fiber: a value that is made on first use, and destroyed on the fiber as it ends.
///
/// Shards may share one. No call waits; fibers only.
///
///     FiberLocal<std::string> requestId;
///     *requestId = "a41"; // other fibers still see their own
template <std::default_initializable T>
class FiberLocal : detail::NonCopyable {
public:
    /// The calling fiber's value.
    [[nodiscard]] T& operator*() const {
        const auto make = []() -> std::shared_ptr<void> { return std::make_shared<T>(); };
        return *static_cast<T*>(detail::fiberLocal(key_, make));
    }
    /// The address of the calling fiber's value.
    [[nodiscard]] T* operator->() const { return std::addressof(**this); }

private:
    std::uint64_t key_ = detail::newFiberLocalKey();
};

} // namespace pinwheel
