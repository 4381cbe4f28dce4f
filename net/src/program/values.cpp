#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/program.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace pinwheel::program {
namespace {

using namespace std::chrono_literals;
using detail::equalsIgnoringCase;
using detail::parseNumber;
using detail::refuseValue;
using detail::trimmed;

constexpr auto units = std::to_array<std::pair<std::string_view, Duration>>({{"ns", 1ns},
                                                                             {"us", 1us},
                                                                             {"µs", 1us},
                                                                             {"μs", 1us},
                                                                             {"ms", 1ms},
                                                                             {"s", 1s},
                                                                             {"sec", 1s},
                                                                             {"m", 1min},
                                                                             {"min", 1min},
                                                                             {"h", 1h}});

} // namespace

Duration parseDuration(std::string_view text) {
    const std::string_view clean = trimmed(text);
    const std::size_t split = std::min(clean.find_first_not_of("0123456789."), clean.size());
    const std::optional<double> number = parseNumber<double>(clean.substr(0, split));
    const std::string_view name = trimmed(clean.substr(split));
    if (number == 0.0 && name.empty()) return 0s;

    const auto* unit =
        std::ranges::find_if(units, [&](const auto& each) { return equalsIgnoringCase(each.first, name); });
    if (!number || unit == units.end())
        refuseValue(text, "a number with a unit (ns, us, ms, s, min or h), such as 10ms");
    if (*number * unit->second > std::chrono::years{1}) refuseValue(text, "within the limit of one year");
    return std::chrono::round<Duration>(*number * unit->second);
}

unsigned parseCount(std::string_view text, unsigned least, unsigned most) {
    const std::optional<unsigned> count = parseNumber<unsigned>(trimmed(text));
    if (!count || *count < least || *count > most)
        refuseValue(text, fmt::format("a whole number from {} to {}", least, most));
    return *count;
}

Address parseAddress(std::string_view text) {
    constexpr std::string_view localhost = "localhost";
    std::string numeric{trimmed(text)};
    if (equalsIgnoringCase(trimmed(numeric.substr(0, numeric.find(':'))), localhost))
        numeric.replace(0, localhost.size(), "127.0.0.1");
    const Result<Address> address = Address::parse(numeric);
    if (address) return *address;
    if (address.error() == std::errc::filename_too_long) refuseValue(text, "within the 107 bytes of a socket's path");
    refuseValue(text, "an address such as localhost:80, 127.0.0.1:80, [::1]:80, :80 or unix:/path");
}

} // namespace pinwheel::program

namespace pinwheel::detail {

void refuseValue(std::string_view text, std::string_view expected) {
    throw std::invalid_argument{fmt::format("{:?} is not {}", text, expected)};
}

Duration parsePositiveDuration(std::string_view text) {
    const Duration duration = program::parseDuration(text);
    if (duration == Duration::zero()) refuseValue(text, "longer than zero");
    return duration;
}

std::size_t parseChoice(std::string_view text, std::span<const std::string_view> words) {
    const auto found = std::ranges::find_if(words, [&](auto word) { return equalsIgnoringCase(word, trimmed(text)); });
    if (found == words.end()) refuseValue(text, fmt::format("one of {}", fmt::join(words, ", ")));
    return static_cast<std::size_t>(found - words.begin());
}

} // namespace pinwheel::detail
