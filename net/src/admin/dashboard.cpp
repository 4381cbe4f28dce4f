#include <pinwheel/net/admin_server.hpp>

#include <initializer_list>

namespace pinwheel::detail {
namespace {

/// The files of the folder `page`, as page/embed.cmake has joined them.
std::string emptyPage() {
    const std::initializer_list<std::string_view> parts{
#include "dashboard_parts.inc"
    };
    std::string page;
    for (const std::string_view part : parts) page += part;
    return page;
}

} // namespace

std::string dashboardPage(std::string_view recording) {
    constexpr std::string_view placeholder = "null /* recording */";
    std::string page = emptyPage();
    // A '<' in the recording could end the script element. In JSON it can only be within a string, so it can be
    // escaped.
    std::string safe;
    for (const char c : recording) safe += c == '<' ? "\\u003c" : std::string{c};
    return page.replace(page.find(placeholder), placeholder.size(), safe);
}

} // namespace pinwheel::detail
