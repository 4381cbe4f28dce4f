#pragma once

#include <span>

namespace pinwheel::detail {

/// Gives the whole pages within `memory` back to the kernel, so their contents are lost. Call it before freeing a large
/// block: once glibc has seen one freed, it takes the next from a heap that any small block in use keeps from
/// shrinking.
void discardPages(std::span<char> memory) noexcept;

} // namespace pinwheel::detail
