#pragma once

#include <string_view>

namespace pinwheel {

/// A header, or a parameter of the path or the query. Both views point into the request.
struct HttpField {
    std::string_view name;  ///< In the letter case that the client used.
    std::string_view value; ///< A header's has no blanks around it, and a parameter's is decoded.
};

} // namespace pinwheel
