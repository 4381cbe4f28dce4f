#include <pinwheel/net/detail/program/values.hpp>

#include <pinwheel/core/detail/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <ranges>
#include <stdexcept>

namespace pinwheel::program {
namespace {

using namespace std::chrono_literals;
using detail::equalsIgnoringCase;
using detail::parseNumber;
using detail::trimmed;

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
    throw std::invalid_argument{fmt::format("{:?} is not {}", text, expected)};
}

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
    if (!number || unit == units.end()) refuse(text, "a number with a unit (ns, us, ms, s, min or h), such as 10ms");
    if (*number * unit->second > std::chrono::years{1}) refuse(text, "within the limit of one year");
    return std::chrono::round<Duration>(*number * unit->second);
}

Duration parsePositiveDuration(std::string_view text) {
    const Duration duration = parseDuration(text);
    if (duration == 0s) refuse(text, "longer than zero");
    return duration;
}

unsigned parseCount(std::string_view text, unsigned least, unsigned most) {
    const std::optional<unsigned> count = parseNumber<unsigned>(trimmed(text));
    if (!count || *count < least || *count > most)
        refuse(text, fmt::format("a whole number from {} to {}", least, most));
    return *count;
}

std::vector<double> parsePercentages(std::string_view text) {
    constexpr std::string_view expected = "a list of percentages from 0 to 100, such as 25,75";
    std::vector<double> ratios;
    for (const auto part : std::views::split(text, ',')) {
        std::string_view item = trimmed({part.begin(), part.end()});
        if (item.ends_with('%')) item.remove_suffix(1);
        const std::optional<double> percent = parseNumber<double>(trimmed(item));
        if (!percent || std::isnan(*percent) || *percent < 0 || *percent > 100) refuse(text, expected);
        ratios.push_back(*percent / 100);
    }
    if (ratios.empty()) refuse(text, expected);
    return ratios;
}

std::size_t parseChoice(std::string_view text, std::span<const std::string_view> words) {
    const auto found = std::ranges::find_if(words, [&](auto word) { return equalsIgnoringCase(word, trimmed(text)); });
    if (found == words.end()) refuse(text, fmt::format("one of {}", fmt::join(words, ", ")));
    return static_cast<std::size_t>(found - words.begin());
}

Address parseAddress(std::string_view text) {
    constexpr std::string_view localhost = "localhost";
    std::string numeric{trimmed(text)};
    if (equalsIgnoringCase(trimmed(numeric.substr(0, numeric.find(':'))), localhost))
        numeric.replace(0, localhost.size(), "127.0.0.1");
    const Result<Address> address = Address::parse(numeric);
    if (address) return *address;
    if (address.error() == std::errc::filename_too_long) refuse(text, "within the 107 bytes of a socket's path");
    refuse(text, "an address such as localhost:80, 127.0.0.1:80, [::1]:80, :80 or unix:/path");
}

} // namespace pinwheel::program
