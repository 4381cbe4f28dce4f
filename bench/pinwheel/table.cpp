#include "table.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/color.h>
#include <nlohmann/json.hpp>

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace pinwheel::cli {
namespace {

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

double percentOf(const Json& figures, const char* key) {
    return 100 * std::clamp(figures.at(key).get<double>(), 0.0, 1.0);
}

std::string bar(const Json& figures, long width, bool colour) {
    const auto cells = [&](double percent) {
        return std::min(std::lround(percent / 100 * static_cast<double>(width)), width);
    };
    const long busy = cells(percentOf(figures, "busy"));
    const long awake = cells(percentOf(figures, "busy") + percentOf(figures, "spin"));
    return busyInk.draw(busy, colour) + spinInk.draw(awake - busy, colour) + sleepInk.draw(width - awake, colour);
}

std::string row(const std::string& shard, const std::string& cpu, const Json& figures, bool colour) {
    std::string line = fmt::format("{:>5} {:>4}  {} ", shard, cpu, bar(figures, 30, colour));
    for (const char* key : {"busy", "idle", "spin", "sleep", "steal"})
        line += fmt::format("{:6.1f}%", percentOf(figures, key));
    const Json running = figures.value("running", Json());
    return line + (running.is_string() ? "  " + detail::printable(running.get<std::string>()) : "") + '\n';
}

/// Numbers only, so nothing needs quoting. Null is an empty cell.
std::string csvCells(const Json& object, std::initializer_list<const char*> keys) {
    std::string cells;
    for (const char* key : keys)
        cells += "," + (object.contains(key) && object[key].is_number() ? object[key].dump() : "");
    return cells;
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
    if (const Json nodes = window.value("nodes", Json::array()); nodes.size() > 1) {
        for (const Json& node : nodes)
            table += row("node", std::to_string(node.at("node").get<unsigned>()), node, colour);
    }
    return table + row("total", "", window.at("total"), colour);
}

std::string utilizationGrid(const Json& window, bool colour, std::size_t columns, std::size_t lines) {
    const std::size_t barWidth = columns / 16 * lines >= window.at("shards").size() ? 6 : 1;
    const std::size_t perLine = std::max<std::size_t>(columns / (barWidth + 10), 1);
    std::string grid = row("total", "", window.at("total"), colour);
    for (std::size_t count = 0; const Json& shard : window.at("shards")) {
        grid += fmt::format("{:>4} {} {:3.0f}%", shard.at("shard").get<unsigned>(),
                            bar(shard, static_cast<long>(barWidth), colour), percentOf(shard, "busy"));
        ++count;
        if (count % perLine == 0 || count == window["shards"].size()) grid += '\n';
    }
    return grid;
}

std::string utilizationCsv(const Json& window) {
    const auto cells = [&](const Json& figures) {
        return csvCells(figures, {"cpu", "busy", "idle", "spin", "sleep", "steal"}) + csvCells(window, {"seconds"}) +
               '\n';
    };
    std::string csv = "shard,cpu,busy,idle,spin,sleep,steal,seconds\n";
    for (const Json& shard : window.at("shards")) csv += shard.at("shard").dump() + cells(shard);
    return csv + "total" + cells(window.at("total"));
}

std::string sweepTable(const Json& sweep) {
    std::string table = "  offered/s  spin us  answered/s     p50 us     p99 us    idle  kernel CPU\n";
    for (const Json& step : sweep.at("steps")) {
        const auto number = [&](const char* key) { return step.at(key).get<double>(); };
        table += fmt::format(
            "{:>11} {:8g} {:11.0f} {:10.1f} {:10.1f} {:6.1f}% {:10.1f}%\n",
            step.at("offeredPerSecond").is_null() ? "all it can" : fmt::format("{:.0f}", number("offeredPerSecond")),
            1e6 * number("spinSeconds"), number("requestsPerSecond"), 1e6 * number("p50Seconds"),
            1e6 * number("p99Seconds"), percentOf(step.at("total"), "idle"), 100 * number("kernelCpu"));
    }
    return table;
}

std::string sweepCsv(const Json& sweep) {
    std::string csv =
        "spinSeconds,offeredPerSecond,requestsPerSecond,p50Seconds,p99Seconds,kernelCpu,busy,idle,spin,sleep,steal\n";
    for (const Json& step : sweep.at("steps")) {
        csv += csvCells(step, {"spinSeconds", "offeredPerSecond", "requestsPerSecond", "p50Seconds", "p99Seconds",
                               "kernelCpu"})
                   .substr(1) +
               csvCells(step.at("total"), {"busy", "idle", "spin", "sleep", "steal"}) + '\n';
    }
    return csv;
}

} // namespace pinwheel::cli
