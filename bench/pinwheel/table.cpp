#include "table.hpp"

#include <fmt/color.h>
#include <nlohmann/json.hpp>

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace pinwheel::program {
namespace {

constexpr long barWidth = 30;

/// Each phase has its own character as well as its own colour, so the bar survives a pipe.
struct Ink {
    const char* cell;
    fmt::terminal_color colour;

    [[nodiscard]] std::string draw(long cells, bool coloured) const {
        std::string text;
        for (long i = 0; i < cells; ++i) text += cell;
        return coloured ? fmt::format(fg(colour), "{}", text) : text;
    }
};
constexpr Ink busyInk{"█", fmt::terminal_color::green};
constexpr Ink spinInk{"▒", fmt::terminal_color::yellow};
constexpr Ink sleepInk{"·", fmt::terminal_color::bright_black};

std::string row(const std::string& shard, const std::string& cpu, const Json& ratios, bool colour) {
    const auto percent = [&](const char* key) { return 100 * std::clamp(ratios.at(key).get<double>(), 0.0, 1.0); };
    const long busy = std::lround(percent("busy") / 100 * barWidth);
    const long awake = std::min(std::lround((percent("busy") + percent("spin")) / 100 * barWidth), barWidth);
    return fmt::format("{:>5} {:>4}  {}{}{} {:6.1f}%{:6.1f}%{:6.1f}%{:6.1f}%{:6.1f}%\n", shard, cpu,
                       busyInk.draw(busy, colour), spinInk.draw(awake - busy, colour),
                       sleepInk.draw(barWidth - awake, colour), percent("busy"), percent("idle"), percent("spin"),
                       percent("sleep"), percent("steal"));
}

} // namespace

bool stdoutTakesColour() {
    return isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr; // NOLINT(concurrency-mt-unsafe)
}

std::string utilizationTable(const Json& window, bool colour) {
    std::string table =
        fmt::format("shard  cpu  {} busy  {} spin  {} sleep           busy   idle   spin  sleep  steal\n",
                    busyInk.draw(1, colour), spinInk.draw(1, colour), sleepInk.draw(1, colour));
    for (const Json& shard : window.at("shards")) {
        const std::string cpu = shard.at("cpu").is_null() ? "-" : std::to_string(shard.at("cpu").get<unsigned>());
        table += row(std::to_string(shard.at("shard").get<unsigned>()), cpu, shard, colour);
    }
    return table + row("total", "", window.at("total"), colour);
}

} // namespace pinwheel::program
