#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/format.h>

namespace pinwheel::detail {

std::string printable(std::string_view text) {
    // {fmt} also adds quotes, and escapes quotes and backslashes, none of which is wanted.
    const std::string quoted = fmt::format("{:?}", text);
    std::string result;
    for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
        const bool isUnwantedEscape = quoted[i] == '\\' && (quoted[i + 1] == '\\' || quoted[i + 1] == '"');
        if (isUnwantedEscape) ++i;
        result += quoted[i];
    }
    return result;
}

} // namespace pinwheel::detail
