// What parses is in range, and blanks around it change nothing.

#include "fuzz.hpp"

#include <pinwheel/program.hpp>

#include <stdexcept>

void fuzz(std::string_view bytes) {
    using pinwheel::program::parseDuration;
    pinwheel::Duration duration{};
    try {
        duration = parseDuration(bytes);
    } catch (const std::invalid_argument&) {
        return;
    }
    require(duration.count() >= 0 && duration <= std::chrono::years{1});
    require(parseDuration(" " + std::string{bytes} + "\r\n") == duration);
}
