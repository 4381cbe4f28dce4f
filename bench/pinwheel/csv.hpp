#pragma once

#include "table.hpp"

#include <initializer_list>
#include <string>

namespace pinwheel::cli {

/// A comma and a cell for each key. Only numbers and booleans are written, so nothing needs quoting; all else is an
/// empty cell.
[[nodiscard]] std::string csvCells(const Json& object, std::initializer_list<const char*> keys);

} // namespace pinwheel::cli
