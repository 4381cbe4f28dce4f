#pragma once

#include <pinwheel/core/detail/io/descriptor.hpp>

#include <string>

namespace pinwheel::detail {

/// Does what `openat2` does with `RESOLVE_BENEATH`, for where that call cannot be used. Blocks.
[[nodiscard]] Result<Descriptor> walkBeneath(int folder, const std::string& path, int flags);

} // namespace pinwheel::detail
