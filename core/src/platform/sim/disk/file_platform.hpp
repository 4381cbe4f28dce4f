#pragma once

#include <pinwheel/core/detail/platform/file_platform.hpp>

namespace pinwheel::detail::sim {

/// It has no state, and works on the disk of the calling thread's host. A File may outlive its run, and every call on
/// it then fails.
[[nodiscard]] FilePlatform& simulatedFilePlatform() noexcept;

} // namespace pinwheel::detail::sim
