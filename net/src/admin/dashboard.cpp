#include <pinwheel/net/admin_server.hpp>

namespace pinwheel::detail {

std::string dashboardPage(std::string_view recording) {
    constexpr std::string_view placeholder = "null /* recording */";
    std::string page =
#include "dashboard.html.inc"
        ;
    // A '<' in the recording could end the script element. In JSON it can only be within a string, so it can be
    // escaped.
    std::string safe;
    for (const char c : recording) safe += c == '<' ? "\\u003c" : std::string{c};
    return page.replace(page.find(placeholder), placeholder.size(), safe);
}

} // namespace pinwheel::detail
