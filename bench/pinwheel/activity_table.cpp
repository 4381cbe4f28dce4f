#include "activity_table.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

namespace pinwheel::cli {
namespace {

struct Peak {
    unsigned shard = 0;
    double busy = 0;
};

Peak peakOf(const Json& window, const Json& name) {
    Peak peak;
    for (const Json& shard : window.at("shards")) {
        for (const Json& activity : shard.at("activities")) {
            const auto busy = activity.at("busy").get<double>();
            if (busy > peak.busy && activity.at("name") == name) peak = {shard.at("shard").get<unsigned>(), busy};
        }
    }
    return peak;
}

std::string printableNameOf(const Json& entry) { return detail::printable(entry.at("name").get<std::string>()); }

} // namespace

std::string activityTable(const Json& window, std::size_t rows) {
    constexpr double leastShown = 0.0005; // it would read 0.0%
    const Json activities = window.at("total").value("activities", Json::array());
    std::string table;
    for (const Json& activity : activities | std::views::take(rows)) {
        const Peak peak = peakOf(window, activity.at("name"));
        if (peak.busy < leastShown) continue;
        table += fmt::format("{:6.1f}% {:8.1f}% {:9}  {}\n", 100 * activity.at("busy").get<double>(), 100 * peak.busy,
                             peak.shard, printableNameOf(activity));
    }
    return table.empty() ? "" : "\n of all   at most  on shard  activity\n" + table;
}

double countResponses(const Json& route, std::string_view prefix) {
    double count = 0;
    for (const auto& [status, responses] : route.at("responses").items()) {
        if (status.starts_with(prefix)) count += responses.get<double>();
    }
    return count;
}

std::string routeTable(const Json& window, std::size_t rows) {
    auto routes = window.at("total").value("routes", std::vector<Json>{});
    const auto rank = [](const Json& route) { return std::pair{-countResponses(route, ""), route.at("name")}; };
    std::ranges::sort(routes, {}, rank);
    std::string table;
    for (const Json& route : routes | std::views::take(rows)) {
        const auto rateOf = [&](std::string_view prefix) {
            return countResponses(route, prefix) / window.at("seconds").get<double>();
        };
        table += fmt::format("{:10.0f} {:8.0f} {:8.0f} {:10.0f} {:10.0f}  {}\n", rateOf(""), rateOf("4"), rateOf("5"),
                             1e6 * route.at("p50Seconds").get<double>(), 1e6 * route.at("p99Seconds").get<double>(),
                             printableNameOf(route));
    }
    return table.empty() ? "" : "\nrequests/s    4xx/s    5xx/s    ~p50 us    ~p99 us  route\n" + table;
}

} // namespace pinwheel::cli
