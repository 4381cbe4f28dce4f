#include "activity_table.hpp"
#include "admin_client.hpp"
#include "commands.hpp"
#include "fleet.hpp"
#include "plural.hpp"

#include <pinwheel/core.hpp>
#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/net/detail/program/values.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <ranges>
#include <vector>

namespace pinwheel::cli {
namespace {

/// Whether updates follow one another, or each replaces the last on the terminal.
enum class Output : std::uint8_t { Plain, FullScreen };

struct TopSettings {
    std::vector<std::string> addresses;
    Duration interval = std::chrono::seconds{1};
    bool once = false;
    bool json = false;
    bool fibers = false;
};

/// Switches the terminal to its alternate screen, with no cursor and no wrapping, for as long as the object lives.
struct FullScreen : detail::NonCopyable {
    FullScreen() { fmt::print("\033[?1049h\033[?25l\033[?7l"); }
    // If the write fails, the terminal has gone, and there is nothing to restore.
    ~FullScreen() { (void)std::fputs("\033[?7h\033[?25h\033[?1049l", stdout); }

    [[nodiscard]] static winsize size() noexcept {
        winsize size{};
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
        return size.ws_row != 0 ? size : winsize{24, 80, 0, 0};
    }
    /// Draws over the previous frame without clearing it first, so that nothing flickers.
    static void show(std::string_view text) {
        std::string frame = "\033[H";
        for (const auto line : std::views::split(text, '\n') | std::views::take(size().ws_row - 1)) {
            frame.append("\033[2K").append(line.begin(), line.end()).append("\n");
        }
        if (const long hidden = std::ranges::count(text, '\n') - (size().ws_row - 1); hidden > 0)
            frame += fmt::format("\033[2K({} more lines)", hidden);
        fmt::print("{}\033[J", frame);
    }
};

/// Empty for null, and for a key that an older server lacks.
std::string textAt(const Json& object, const char* key) {
    const Json text = object.value(key, Json());
    return text.is_null() ? "" : detail::printable(text.get<std::string>());
}

/// Whether anything in a list of fibers is in another group than "main".
bool namesGroups(const Json& answer) {
    const auto isOther = [](const std::string& group) { return !group.empty() && group != "main"; };
    const auto isInOther = [&](const Json& fiber) { return isOther(textAt(fiber, "group")); };
    return std::ranges::any_of(answer.at("shards"), [&](const Json& shard) {
        return isOther(textAt(shard, "runningGroup")) || std::ranges::any_of(shard.at("fibers"), isInOther);
    });
}

/// A name, and the activity too if that says more.
std::string nameWithActivity(const std::string& name, const std::string& activity) {
    const bool saysMore = !activity.empty() && activity != name && !name.ends_with('"' + activity + '"');
    return saysMore ? fmt::format("{} ({})", name, activity) : name;
}

std::string fiberList(const Json& answer) {
    const bool hasGroupColumn = namesGroups(answer);
    const auto groupCell = [&](const std::string& group) { return hasGroupColumn ? fmt::format("{:15} ", group) : ""; };
    std::string list = "shard  state     waits for                 " + groupCell("group") + "name\n";
    for (const Json& shard : answer.at("shards")) {
        const auto add = [&](const std::string& state, const std::string& waitsFor, const std::string& group,
                             const std::string& name) {
            list += fmt::format("{:>5}  {:9} {:25} {}{}\n", shard.at("shard").get<unsigned>(), state, waitsFor,
                                groupCell(group), name);
        };
        if (shard.at("stuck") == true) {
            const std::string name = nameWithActivity(textAt(shard, "running"), textAt(shard, "runningActivity"));
            add("STUCK", "", textAt(shard, "runningGroup"), name);
        }
        for (const Json& fiber : shard.at("fibers")) {
            const std::string name = nameWithActivity(textAt(fiber, "name"), textAt(fiber, "activity"));
            add(textAt(fiber, "state"), textAt(fiber, "waitingFor"), textAt(fiber, "group"), name);
        }
        const auto count = shard.at("count").get<std::size_t>();
        if (count > shard["fibers"].size()) add("", "", "", fmt::format("and {} more", count - shard["fibers"].size()));
    }
    return list;
}

std::size_t linesIn(std::string_view text) { return static_cast<std::size_t>(std::ranges::count(text, '\n')); }

/// The fullest view of the shards and their groups that fits in `room` lines.
std::string shardsAndGroups(const Json& window, Output output, std::size_t room) {
    const std::string shards = utilizationTable(window, coloursForStdout());
    const std::string groupsOfEach = groupTable(window, GroupRows::EachShard);
    if (output == Output::Plain || linesIn(shards) + linesIn(groupsOfEach) <= room) return shards + groupsOfEach;

    const std::string groups = groupTable(window, GroupRows::TotalOnly);
    if (linesIn(shards) + linesIn(groups) <= room) return shards + groups;

    const std::size_t taken = 1 + linesIn(groups); // the grid begins with the total's row
    return utilizationGrid(window, coloursForStdout(), FullScreen::size().ws_col, room > taken ? room - taken : 1) +
           groups;
}

/// The shards come first, but leave room for a few activities. The routes get what is then left.
std::string tablesOf(const Json& window, Output output) {
    constexpr std::size_t otherLines = 3;   // the heading, the blank line after it, and the cursor's
    constexpr std::size_t headingLines = 2; // of a table, with the blank line before it
    constexpr std::size_t leastActivities = 3;
    constexpr std::size_t mostRows = 10;
    const auto linesAfter = [](std::size_t taken) {
        return FullScreen::size().ws_row - std::min<std::size_t>(FullScreen::size().ws_row, otherLines + taken);
    };
    const auto rowsAfter = [&](const std::string& text) {
        return output == Output::Plain ? mostRows : std::min(linesAfter(linesIn(text) + headingLines), mostRows);
    };

    std::string tables = shardsAndGroups(window, output, linesAfter(linesIn(activityTable(window, leastActivities))));
    tables += activityTable(window, rowsAfter(tables));
    return tables + routeTable(window, rowsAfter(tables));
}

std::string overview(const Json& window, const std::string& server, Output output) {
    const auto connections = window.at("total").at("connections").get<std::uint64_t>();
    return fmt::format("{}: {}; shard {} is busiest, {:.1f} points above the mean\n\n{}", server,
                       formatCount(connections, "connection"), window.at("busiestShard").get<unsigned>(),
                       100 * window.at("imbalance").get<double>(), tablesOf(window, output));
}

std::string fiberListsOfFleet(const Json& fleet) {
    std::string lists;
    for (const Json& server : fleet.at("servers")) {
        lists += textAt(server, "address") + ":\n";
        lists += server.contains("error") ? textAt(server, "error") + '\n' : fiberList(server);
    }
    return lists;
}

/// Asks the servers, and gives the text of one update. Waits.
std::string fetchUpdate(std::span<const AdminClient> clients, const TopSettings& settings, Output output) {
    const std::string_view path = settings.fibers ? "/fibers" : "/stats";
    const bool isFleet = clients.size() > 1;
    Json answer = isFleet ? askFleet(clients, path) : clients.front().get(path);
    if (isFleet && !settings.fibers) answer["total"] = fleetTotal(answer.at("servers"));

    if (settings.json) return answer.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
    if (isFleet) return settings.fibers ? fiberListsOfFleet(answer) : fleetTable(answer, coloursForStdout());
    return settings.fibers ? fiberList(answer) : overview(answer, clients.front().name(), output);
}

std::vector<AdminClient> clientsFor(std::span<const std::string> addresses) {
    std::vector<AdminClient> clients;
    for (const std::string& address : addresses) {
        AdminClient client{address};
        if (std::ranges::find(clients, client.name(), &AdminClient::name) != clients.end())
            throw std::invalid_argument{fmt::format("{:?} is given twice, and would count twice", client.name())};
        clients.push_back(std::move(client));
    }
    return clients;
}

void showServers(const TopSettings& settings) {
    const std::vector<AdminClient> clients = clientsFor(settings.addresses);
    const bool live = !settings.once && !settings.json && isatty(STDOUT_FILENO) != 0;
    const Output output = live ? Output::FullScreen : Output::Plain;
    std::string text = fetchUpdate(clients, settings, output);
    if (settings.once) {
        fmt::print("{}", text);
        return;
    }

    Signals signals{SIGINT, SIGTERM};
    const auto screen = live ? std::make_unique<FullScreen>() : nullptr;
    for (;;) {
        if (live) {
            FullScreen::show(text);
        } else {
            fmt::print("{}{}", text, settings.json ? "" : "\n");
        }
        const bool flushed = std::fflush(stdout) == 0;
        if (!flushed) return;
        const Result<int> signal = signals.receive(settings.interval); // a timeout means that the next update is due
        if (signal) return;
        try {
            text = fetchUpdate(clients, settings, output);
        } catch (const std::runtime_error& error) {
            if (!live) throw;
            text = detail::printable(error.what()) + "; trying again";
        }
    }
}

} // namespace

void addTopCommand(detail::Command& parent) {
    detail::Command& command =
        parent.subcommand("top", "Watch a running server's shards, or several servers, until Ctrl-C");
    const auto settings = std::make_shared<TopSettings>();
    TopSettings& to = *settings;
    command.list("ADDRESS", "", "The admin endpoint of each server, such as localhost:9180",
                 [&](const std::string& value) { to.addresses.push_back(value); });
    command.option("--interval", "DURATION", "The time between updates (default: 1s)",
                   [&](const std::string& value) { to.interval = detail::parsePositiveDuration(value); });
    command.flag("--once", "Print one update, and exit", [&] { to.once = true; });
    command.flag("--json", "Print each update as a line of JSON", [&] { to.json = true; });
    command.flag("--fibers", "List the fibers instead, which wakes every shard", [&] { to.fibers = true; });
    command.action([settings] { Reactor{}.run([&] { showServers(*settings); }); });
}

} // namespace pinwheel::cli
