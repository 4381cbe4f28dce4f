#include "http/date.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/chrono.h>

#include <array>
#include <ctime>

namespace pinwheel::detail {

std::string_view httpDate() {
    thread_local std::time_t formattedAt = -1;
    thread_local std::array<char, 29> text;
    const std::time_t time = platform().calendarTime().time_since_epoch().count();
    if (time != formattedAt) {
        fmt::format_to_n(text.data(), text.size(), "{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(time));
        formattedAt = time;
    }
    return {text.data(), text.size()};
}

} // namespace pinwheel::detail
