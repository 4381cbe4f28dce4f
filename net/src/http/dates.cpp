#include "http/dates.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/compile.h>

#include <array>
#include <span>

namespace pinwheel::detail {
namespace {

constexpr std::array<std::string_view, 7> shortDayNames{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
constexpr std::array<std::string_view, 7> longDayNames{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                       "Thursday", "Friday", "Saturday"};
constexpr std::array<std::string_view, 12> monthNames{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

/// A date as it is written, which need not exist.
struct DateFields {
    unsigned year = 0;
    unsigned monthIndex = 0; ///< From zero.
    unsigned day = 0;
    unsigned hour = 0;
    unsigned minute = 0;
    unsigned second = 0;
};

/// Takes a date's parts from the front of a text. It remembers a mismatch, so a form is checked once, at its end.
class DateReader {
public:
    explicit DateReader(std::string_view text) noexcept : rest_{text} {}

    /// Takes `literal` if it comes next.
    [[nodiscard]] bool accept(std::string_view literal) noexcept {
        if (!rest_.starts_with(literal)) return false;
        rest_.remove_prefix(literal.size());
        return true;
    }

    void expect(std::string_view literal) noexcept {
        if (!accept(literal)) hasFailed_ = true;
    }

    /// Takes one of the names, and gives its index.
    unsigned name(std::span<const std::string_view> names) noexcept {
        for (unsigned index = 0; index < names.size(); ++index) {
            if (accept(names[index])) return index;
        }
        hasFailed_ = true;
        return 0;
    }

    [[nodiscard]] unsigned number(std::size_t digits) noexcept {
        const std::string_view text = rest_.substr(0, digits);
        rest_.remove_prefix(text.size());
        const std::optional<unsigned> value = parseNumber<unsigned>(text);
        if (!value || text.size() != digits) hasFailed_ = true;
        return value.value_or(0);
    }

    void timeOfDay(DateFields& date) noexcept {
        date.hour = number(2);
        expect(":");
        date.minute = number(2);
        expect(":");
        date.second = number(2);
    }

    [[nodiscard]] bool matchedAll() const noexcept { return !hasFailed_ && rest_.empty(); }

private:
    std::string_view rest_;
    bool hasFailed_ = false;
};

/// How the usual form and that of RFC 850 differ.
struct GmtDateForm {
    std::span<const std::string_view> dayNames;
    std::string_view separator; ///< Between the day, the month and the year.
    std::size_t yearDigits;
};

std::optional<DateFields> readGmtDate(std::string_view text, GmtDateForm form) noexcept {
    DateReader reader{text};
    DateFields date;
    reader.name(form.dayNames);
    reader.expect(", ");
    date.day = reader.number(2);
    reader.expect(form.separator);
    date.monthIndex = reader.name(monthNames);
    reader.expect(form.separator);
    date.year = reader.number(form.yearDigits);
    reader.expect(" ");
    reader.timeOfDay(date);
    reader.expect(" GMT");
    if (!reader.matchedAll()) return std::nullopt;
    return date;
}

std::optional<DateFields> readUsualDate(std::string_view text) noexcept {
    return readGmtDate(text, {.dayNames = shortDayNames, .separator = " ", .yearDigits = 4});
}

unsigned yearEndingIn(unsigned twoDigits, std::chrono::sys_seconds now) noexcept {
    const std::chrono::year_month_day today{std::chrono::floor<std::chrono::days>(now)};
    const auto latest = static_cast<unsigned>(int{today.year()} + 50);
    return latest - (latest - twoDigits) % 100;
}

std::optional<DateFields> readRfc850Date(std::string_view text, std::chrono::sys_seconds now) noexcept {
    std::optional<DateFields> date = readGmtDate(text, {.dayNames = longDayNames, .separator = "-", .yearDigits = 2});
    if (date) date->year = yearEndingIn(date->year, now);
    return date;
}

std::optional<DateFields> readAsctimeDate(std::string_view text) noexcept {
    DateReader reader{text};
    DateFields date;
    reader.name(shortDayNames);
    reader.expect(" ");
    date.monthIndex = reader.name(monthNames);
    reader.expect(" ");
    const bool dayHasOneDigit = reader.accept(" ");
    date.day = reader.number(dayHasOneDigit ? 1 : 2);
    reader.expect(" ");
    reader.timeOfDay(date);
    reader.expect(" ");
    date.year = reader.number(4);
    if (!reader.matchedAll()) return std::nullopt;
    return date;
}

std::optional<std::chrono::sys_seconds> timeOfDate(const DateFields& date) noexcept {
    namespace chrono = std::chrono;
    const chrono::year_month_day day{chrono::year{static_cast<int>(date.year)}, chrono::month{date.monthIndex + 1},
                                     chrono::day{date.day}};
    constexpr unsigned leapSecond = 60;
    if (!day.ok() || date.hour > 23 || date.minute > 59 || date.second > leapSecond) return std::nullopt;
    return chrono::sys_days{day} + chrono::hours{date.hour} + chrono::minutes{date.minute} +
           chrono::seconds{date.second};
}

/// Too long for a string's own room, and a request's path must not allocate.
using DateText = std::array<char, std::string_view{"Sun, 06 Nov 1994 08:49:37 GMT"}.size()>;

DateText dateTextOf(std::chrono::sys_seconds time) {
    const auto midnight = std::chrono::floor<std::chrono::days>(time);
    const std::chrono::year_month_day date{midnight};
    const std::chrono::hh_mm_ss clock{time - midnight};
    const std::string_view dayName = shortDayNames[std::chrono::weekday{midnight}.c_encoding()];
    const std::string_view monthName = monthNames[unsigned{date.month()} - 1];
    DateText text{};
    fmt::format_to_n(text.data(), text.size(), FMT_COMPILE("{}, {:02} {} {:04} {:02}:{:02}:{:02} GMT"), dayName,
                     unsigned{date.day()}, monthName, int{date.year()}, clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count());
    return text;
}

} // namespace

std::string formatHttpDate(std::chrono::sys_seconds time) {
    const DateText text = dateTextOf(time);
    return {text.data(), text.size()};
}

std::string_view currentHttpDate() {
    thread_local auto formattedAt = std::chrono::sys_seconds::min();
    thread_local DateText text;
    const std::chrono::sys_seconds time = platform().calendarTime();
    if (time != formattedAt) {
        text = dateTextOf(time);
        formattedAt = time;
    }
    return {text.data(), text.size()};
}

std::optional<std::chrono::sys_seconds> parseHttpDate(std::string_view text, std::chrono::sys_seconds now) noexcept {
    std::optional<DateFields> date = readUsualDate(text);
    if (!date) date = readRfc850Date(text, now);
    if (!date) date = readAsctimeDate(text);
    if (!date) return std::nullopt;
    return timeOfDate(*date);
}

} // namespace pinwheel::detail
