#include "table.hpp"

#include "csv.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/color.h>
#include <nlohmann/json.hpp>

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace pinwheel::cli {
namespace {

/// How one phase of a bar is drawn. Output to a pipe has no colours, so each phase also has its own character.
struct BarStyle {
    const char* cell;
    fmt::terminal_color colour;

    [[nodiscard]] std::string draw(long cells, Colours colours) const {
        std::string text;
        for (long i = 0; i < cells; ++i) text += cell;
        return colours == Colours::On ? fmt::format(fg(colour), "{}", text) : text;
    }
};
constexpr BarStyle busyStyle{"█", fmt::terminal_color::green};
constexpr BarStyle spinStyle{"▒", fmt::terminal_color::yellow};
constexpr BarStyle sleepStyle{"·", fmt::terminal_color::bright_black};

double percentOf(const Json& figures, const char* key) {
    return 100 * std::clamp(figures.at(key).get<double>(), 0.0, 1.0);
}

std::string bar(const Json& figures, long width, Colours colours) {
    const auto cells = [&](double percent) {
        return std::min(std::lround(percent / 100 * static_cast<double>(width)), width);
    };
    const long busy = cells(percentOf(figures, "busy"));
    const long awake = cells(percentOf(figures, "busy") + percentOf(figures, "spin"));
    return busyStyle.draw(busy, colours) + spinStyle.draw(awake - busy, colours) +
           sleepStyle.draw(width - awake, colours);
}

std::string barAndRatiosHeading(Colours colours) {
    return fmt::format("{} busy  {} spin  {} sleep           busy   idle   spin  sleep  steal",
                       busyStyle.draw(1, colours), spinStyle.draw(1, colours), sleepStyle.draw(1, colours));
}

std::string barAndRatios(const Json& figures, Colours colours) {
    std::string cells = bar(figures, 30, colours) + ' ';
    for (const char* key : ratioKeys) cells += fmt::format("{:6.1f}%", percentOf(figures, key));
    return cells;
}

std::string row(const std::string& shard, const std::string& cpu, const Json& figures, Colours colours) {
    const std::string line = fmt::format("{:>5} {:>4}  {}", shard, cpu, barAndRatios(figures, colours));
    const Json running = figures.value("running", Json());
    return line + (running.is_string() ? "  " + detail::printable(running.get<std::string>()) : "") + '\n';
}

std::string groupRows(const std::string& shard, const Json& figures) {
    std::string rows;
    for (const Json& group : figures.at("groups")) {
        const double delay = group.at("delayP99Seconds").get<double>();
        const std::string name = group.at("name").get<std::string>();
        const bool hadWork = percentOf(group, "busy") > 0 || delay > 0;
        if (!hadWork && name != "main") continue;
        rows += fmt::format("{:>5} {:7} {:6.1f}% {:13.1f}  {}\n", shard, group.at("shares").get<unsigned>(),
                            percentOf(group, "busy"), 1e6 * delay, detail::printable(name));
    }
    return rows;
}

/// Groups are shown only if the process has more than "main".
bool showsGroups(const Json& figures) {
    return figures.value("groups", Json::array()).size() > 1; // a server of release 1.0 has no such key
}

/// The groups that get a column each for their busy ratio.
Json groupsWithColumns(const Json& figures) { return showsGroups(figures) ? figures.at("groups") : Json::array(); }

/// Only this program's own groups come here, so the names need no quoting.
std::string csvGroupHeadings(const Json& figures) {
    std::string headings;
    for (const Json& group : groupsWithColumns(figures))
        headings += fmt::format(",{}Busy", group.at("name").get<std::string>());
    return headings;
}

std::string csvGroupCells(const Json& figures) {
    std::string cells;
    for (const Json& group : groupsWithColumns(figures)) cells += csvCells(group, {"busy"});
    return cells;
}

} // namespace

Colours coloursForStdout() {
    const bool refused = std::getenv("NO_COLOR") != nullptr; // NOLINT(concurrency-mt-unsafe): nothing sets variables
    return isatty(STDOUT_FILENO) != 0 && !refused ? Colours::On : Colours::Off;
}

std::string utilizationTable(const Json& window, Colours colours) {
    std::string table = "shard  cpu  " + barAndRatiosHeading(colours) + '\n';
    for (const Json& shard : window.at("shards")) {
        const std::string cpu = shard.at("cpu").is_null() ? "-" : std::to_string(shard.at("cpu").get<unsigned>());
        table += row(std::to_string(shard.at("shard").get<unsigned>()), cpu, shard, colours);
    }
    if (const Json nodes = window.value("nodes", Json::array()); nodes.size() > 1) {
        for (const Json& node : nodes)
            table += row("node", std::to_string(node.at("node").get<unsigned>()), node, colours);
    }
    return table + row("total", "", window.at("total"), colours);
}

std::string fleetTable(const Json& fleet, Colours colours) {
    const auto nameOf = [](const Json& server) { return detail::printable(server.at("address").get<std::string>()); };
    std::size_t width = std::string_view{"server"}.size();
    for (const Json& server : fleet.at("servers")) width = std::max(width, nameOf(server).size());

    const auto serverRow = [&](const std::string& name, std::size_t shards, const Json& figures) {
        const auto count = [&](const char* key) { return figures.value(key, std::uint64_t{0}); }; // 1.0 lacks some
        return fmt::format("{:{}} {:6}  {} {:11} {:6} {:6}\n", name, width, shards, barAndRatios(figures, colours),
                           count("connections"), count("connectionsMoved"), count("requestsShed"));
    };
    std::string table =
        fmt::format("{:{}} shards  {} connections  moved   shed\n", "server", width, barAndRatiosHeading(colours));
    for (const Json& server : fleet.at("servers")) {
        if (server.contains("error")) {
            table +=
                fmt::format("{:{}} {}\n", nameOf(server), width, detail::printable(server["error"].get<std::string>()));
        } else {
            table += serverRow(nameOf(server), server.at("shards").size(), server.at("total"));
        }
    }
    const Json& total = fleet.at("total");
    return table + serverRow("total", total.at("shardCount").get<std::size_t>(), total);
}

std::string utilizationGrid(const Json& window, Colours colours, std::size_t columns, std::size_t lines) {
    const std::size_t barWidth = columns / 16 * lines >= window.at("shards").size() ? 6 : 1;
    const std::size_t perLine = std::max<std::size_t>(columns / (barWidth + 10), 1);
    std::string grid = row("total", "", window.at("total"), colours);
    for (std::size_t count = 0; const Json& shard : window.at("shards")) {
        grid += fmt::format("{:>4} {} {:3.0f}%", shard.at("shard").get<unsigned>(),
                            bar(shard, static_cast<long>(barWidth), colours), percentOf(shard, "busy"));
        ++count;
        if (count % perLine == 0 || count == window["shards"].size()) grid += '\n';
    }
    return grid;
}

std::string groupTable(const Json& window, GroupRows rows) {
    const Json& total = window.at("total");
    if (!showsGroups(total)) return "";
    std::string table = "\nshard  shares    busy  p99 delay us  group\n";
    if (rows == GroupRows::EachShard) {
        for (const Json& shard : window.at("shards"))
            table += groupRows(std::to_string(shard.at("shard").get<unsigned>()), shard);
    }
    return table + groupRows("total", total);
}

std::string utilizationCsv(const Json& window) {
    const auto cells = [&](const Json& figures) {
        return csvCells(figures, {"cpu", "busy", "idle", "spin", "sleep", "steal"}) + csvCells(window, {"seconds"}) +
               csvGroupCells(figures) + '\n';
    };
    std::string csv = "shard,cpu,busy,idle,spin,sleep,steal,seconds" + csvGroupHeadings(window.at("total")) + '\n';
    for (const Json& shard : window.at("shards")) csv += shard.at("shard").dump() + cells(shard);
    return csv + "total" + cells(window.at("total"));
}

std::string sweepTable(const Json& sweep) {
    std::string table = "  offered/s  spin us  answered/s     p50 us     p99 us    idle  kernel CPU";
    for (const Json& group : groupsWithColumns(sweep.at("steps").at(0).at("total")))
        table += fmt::format(" {:>11}", group.at("name").get<std::string>());
    table += '\n';
    for (const Json& step : sweep.at("steps")) {
        const auto number = [&](const char* key) { return step.at(key).get<double>(); };
        table += fmt::format(
            "{:>11} {:8g} {:11.0f} {:10.1f} {:10.1f} {:6.1f}% {:10.1f}%",
            step.at("offeredPerSecond").is_null() ? "all it can" : fmt::format("{:.0f}", number("offeredPerSecond")),
            1e6 * number("spinSeconds"), number("requestsPerSecond"), 1e6 * number("p50Seconds"),
            1e6 * number("p99Seconds"), percentOf(step.at("total"), "idle"), 100 * number("kernelCpu"));
        for (const Json& group : groupsWithColumns(step.at("total")))
            table += fmt::format(" {:10.1f}%", percentOf(group, "busy"));
        table += '\n';
    }
    return table;
}

std::string sweepCsv(const Json& sweep) {
    std::string csv =
        "spinSeconds,offeredPerSecond,requestsPerSecond,p50Seconds,p99Seconds,kernelCpu,busy,idle,spin,sleep,steal";
    csv += csvGroupHeadings(sweep.at("steps").at(0).at("total")) + '\n';
    for (const Json& step : sweep.at("steps")) {
        csv += csvCells(step, {"spinSeconds", "offeredPerSecond", "requestsPerSecond", "p50Seconds", "p99Seconds",
                               "kernelCpu"})
                   .substr(1) +
               csvCells(step.at("total"), {"busy", "idle", "spin", "sleep", "steal"}) +
               csvGroupCells(step.at("total")) + '\n';
    }
    return csv;
}

} // namespace pinwheel::cli
