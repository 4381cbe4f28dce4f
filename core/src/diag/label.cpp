#include <pinwheel/core/detail/diag/label.hpp>

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <array>
#include <utility>

namespace pinwheel::detail {

std::string Label::text() const { return name != nullptr ? name : boost::core::demangle(type->name()); }

std::string Label::describe() const {
    constexpr std::array kinds{"fiber", "task", "timer callback", "idler", "posted function"};
    return fmt::format("{} \"{}\"", kinds[std::to_underlying(activity)], text());
}

std::string printable(std::string_view text) {
    // {fmt} also adds quotes, and escapes quotes and backslashes, none of which is wanted.
    const std::string quoted = fmt::format("{:?}", text);
    std::string result;
    for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
        if (quoted[i] == '\\' && (quoted[i + 1] == '\\' || quoted[i + 1] == '"')) ++i;
        result += quoted[i];
    }
    return result;
}

} // namespace pinwheel::detail
