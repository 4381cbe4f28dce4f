#pragma once

#include <nghttp2/nghttp2.h>

namespace pinwheel::detail {

/// nghttp2 makes and frees several small blocks for each request, in bursts that overflow `malloc`'s own cache. These
/// functions keep more of them, for each thread. Any thread may free a block.
[[nodiscard]] nghttp2_mem http2Allocator() noexcept;

} // namespace pinwheel::detail
