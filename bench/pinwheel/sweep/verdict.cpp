#include "verdict.hpp"

#include "../plural.hpp"
#include "units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace pinwheel::cli::sweep {
namespace {

/// From this load on, a shard could not have served more, whatever else was short.
constexpr double exhaustedLoad = 0.97;

double meanLoad(const Step& step) noexcept {
    double sum = 0;
    for (const ShardLoad& shard : step.shards) sum += shard.load;
    return sum / static_cast<double>(step.shards.size());
}

Limit hotShardOrAll(const Step& miss) noexcept {
    constexpr double evenEnough = 0.85;
    return meanLoad(miss) >= evenEnough * miss.busiestShard().load ? Limit::AllShards : Limit::HotShard;
}

/// Whether more connections would carry more. They would not if replies have slowed as the load rose.
bool lacksConnections(const Step& miss, const Step& lightest, Duration p99Limit) noexcept {
    const bool repliesAreQuick = miss.meanReplyTime <= std::min(2 * lightest.meanReplyTime, p99Limit);
    return miss.generator.connectionUse >= saturatedLoad && repliesAreQuick;
}

/// Whether most requests are slow, and the shards' own time explains little of that.
bool mostlyWaits(const Step& miss, Duration p99Limit) noexcept {
    const Seconds shardTime = meanLoad(miss) * static_cast<double>(miss.shards.size()) * miss.length;
    const Seconds timeForEach = shardTime / std::max(static_cast<double>(miss.served), 1.0);
    const bool mostAreSlow = miss.p50 > p99Limit / 4 || !miss.keptUp();
    return mostAreSlow && miss.busiestShard().load < 0.5 && miss.meanReplyTime > 4 * timeForEach;
}

Limit limitAt(const Step& miss, const Step& lightest, Duration p99Limit) noexcept {
    const double serverLoad = miss.busiestShard().load;
    if (serverLoad >= exhaustedLoad) return hotShardOrAll(miss);
    if (miss.generator.load >= saturatedLoad) return Limit::Generator;
    if (serverLoad >= saturatedLoad) return hotShardOrAll(miss);
    if (miss.hasTooManyErrors()) return Limit::Errors;

    // A generator that is a little late is not to blame for replies that are much later.
    const Duration lateness = miss.generator.latenessP99;
    if (2 * lateness > p99Limit && 2 * lateness > miss.p99 && miss.meanReplyTime <= p99Limit) return Limit::Generator;
    if (lacksConnections(miss, lightest, p99Limit)) return Limit::Connections;
    return mostlyWaits(miss, p99Limit) ? Limit::Waiting : Limit::Latency;
}

std::string mostlyWith(const ShardLoad& shard) {
    return shard.topActivity.empty() ? "" : fmt::format(", mostly with \"{}\"", shard.topActivity);
}

std::string describeAllShards(const Step& miss) {
    const std::string activity = mostlyWith(miss.busiestShard());
    if (miss.shards.size() == 1)
        return fmt::format("the server's only shard is the limit: its load is {:.0f}%{}", 100 * meanLoad(miss),
                           activity);
    return fmt::format("all the shards are the limit: their mean load is {:.0f}%{}", 100 * meanLoad(miss), activity);
}

std::string describeHotShard(const Step& miss, unsigned connections) {
    const ShardLoad& hot = miss.busiestShard();
    std::string text =
        fmt::format("a hot shard is the limit: the load of shard {} is {:.0f}%{}, and the mean is {:.0f}%", hot.shard,
                    100 * hot.load, mostlyWith(hot), 100 * meanLoad(miss));
    if (connections < miss.shards.size()) text += "; give more --connections, to reach every shard";
    return text;
}

std::string describeGenerator(const GeneratorLoad& generator) {
    if (generator.load >= saturatedLoad) return fmt::format("its own load is {:.0f}%", 100 * generator.load);
    return fmt::format("it sends up to {} late", formatDuration(generator.latenessP99));
}

/// The rest of a sentence that begins with the rate.
std::string describeLimit(Limit limit, const Step& miss, unsigned connections) {
    const std::string room = fmt::format("the server's highest load is {:.0f}%", 100 * miss.busiestShard().load);
    const std::string p99 = formatDuration(miss.p99.value_or(Duration{}));
    switch (limit) {
    case Limit::HotShard: return describeHotShard(miss, connections);
    case Limit::AllShards: return describeAllShards(miss);
    case Limit::Generator:
        return fmt::format("the load generator is the limit: {}, while {}; give it more CPUs, or another machine",
                           describeGenerator(miss.generator), room);
    case Limit::Connections:
        return fmt::format("the load generator is the limit: it keeps its {} in use, while {}; give more --connections",
                           formatCount(connections, "connection"), room);
    case Limit::Errors:
        return fmt::format("errors are the limit: {} of {} failed, the first with \"{}\", while {}", miss.errors,
                           formatCount(miss.due, "request"), miss.firstError, room);
    case Limit::Waiting:
        return fmt::format("requests wait for something other than a shard, such as a lock, a back end or the network: "
                           "a reply takes {} on average, while {}",
                           formatDuration(miss.meanReplyTime), room);
    default:
        return fmt::format("the limit is missed although there is room: p99 is {} and {:.0f} a second are served, "
                           "while {}",
                           p99, miss.servedPerSecond(), room);
    }
}

std::string describeSteal(const Step& miss) {
    constexpr double worthMentioning = 0.1;
    const ShardLoad& busiest = miss.busiestShard();
    if (busiest.steal < worthMentioning) return "";
    return fmt::format(" Shard {} waited for its CPU {:.0f}% of the time, so something else runs there.", busiest.shard,
                       100 * busiest.steal);
}

std::string describeCapacity(const CapacitySearch& search, Limit limit) {
    const std::string p99Limit = formatDuration(search.options().p99Limit);
    if (search.best() == nullptr) return fmt::format("No load was served in full with p99 within {}.", p99Limit);
    return fmt::format("The capacity is {}{:.0f} a second, with p99 within {}.",
                       serverMayDoMore(limit) ? "at least " : "", search.capacity(), p99Limit);
}

// These give a verdict whose text is only about the limit.

Verdict judgeWithoutMiss(const CapacitySearch& search) {
    const Step& highest = search.steps().rbegin()->second;
    const bool isAtMaxRate = highest.offeredPerSecond >= search.options().maxRate;
    return {.limit = isAtMaxRate ? Limit::MaxRate : Limit::MaxSteps,
            .text = fmt::format("The sweep stopped at {}, where the server's highest load is {:.0f}%.",
                                isAtMaxRate ? "--max-rate" : "its last step", 100 * highest.busiestShard().load)};
}

Verdict judgeLimit(const CapacitySearch& search, const Circumstances& circumstances) {
    if (circumstances.cutShortBecause)
        return {Limit::CutShort, fmt::format("The sweep was cut short: {}.", *circumstances.cutShortBecause)};
    const Step* miss = search.lowestMiss();
    if (miss == nullptr) return judgeWithoutMiss(search);

    const Step& lightest = search.steps().begin()->second;
    const Limit limit = limitAt(*miss, lightest, search.options().p99Limit);
    std::string text = fmt::format("At {} a second, {}.{}", miss->offeredPerSecond,
                                   describeLimit(limit, *miss, circumstances.connections), describeSteal(*miss));
    if (circumstances.sharedCpus) text += " The generator shared the server's CPUs, which lowers the capacity.";
    return {limit, std::move(text)};
}

} // namespace

std::string_view wordFor(Limit limit) noexcept {
    // The words are in the order of the enumerators.
    constexpr std::array words{"hotShard", "allShards", "generator", "connections", "errors",
                               "waiting",  "latency",   "maxRate",   "maxSteps",    "cutShort"};
    return words[std::to_underlying(limit)];
}

bool serverMayDoMore(Limit limit) noexcept {
    constexpr std::array limitsOfTheSweep{Limit::Generator, Limit::Connections, Limit::MaxRate, Limit::MaxSteps,
                                          Limit::CutShort};
    return std::ranges::count(limitsOfTheSweep, limit) != 0;
}

Verdict judge(const CapacitySearch& search, const Circumstances& circumstances) {
    const Verdict verdict = judgeLimit(search, circumstances);
    return {verdict.limit, describeCapacity(search, verdict.limit) + ' ' + verdict.text};
}

} // namespace pinwheel::cli::sweep
