#pragma once

#include <pinwheel/core/this_fiber.hpp>

#include <concepts>
#include <functional>
#include <vector>

namespace pinwheel {
namespace detail {

/// While it lives, the calling reactor's thread may run on the helper CPUs, and only there.
class OnHelperCpus : NonCopyable {
public:
    OnHelperCpus();
    ~OnHelperCpus();

private:
    NoSwitchGuard noSwitch_;
    std::vector<unsigned> ownCpus_;
    int process_;
};

} // namespace detail

/// Calls `start`, and gives its result. The threads and processes that it starts run on `Config::helperCpus`, where
/// they would otherwise inherit the one CPU of a pinned reactor.
///
/// The calling thread is unpinned meanwhile, so `start` should be short, and must not wait. Throws `std::system_error`
/// if the kernel refuses those CPUs. Never waits; a reactor's thread only.
///
///     std::jthread compressor = withHelperCpus([] { return std::jthread{compressLogs}; });
template <std::invocable F>
decltype(auto) withHelperCpus(F&& start) {
    detail::requireReactor("withHelperCpus");
    const detail::OnHelperCpus unpinned;
    return std::invoke(std::forward<F>(start));
}

} // namespace pinwheel
