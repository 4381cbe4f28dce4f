#include <support/sockets.hpp>

#include <pinwheel/shard/detail/host.hpp>

namespace pinwheel::test {
namespace {

using detail::StatisticKind;

/// The head and the body of one of the admin pages.
std::string adminPage(Runtime& runtime, const AdminServer& admin, const std::string& path) {
    return runtime.run([&] {
        TcpStream client = TcpStream::connect(admin.localAddress()).value();
        client.writeAll("GET " + path + " HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n").value();
        return readUpTo(client);
    });
}

std::string jsonMember(const char* key, const std::string& value = "") { return '"' + (key + ("\":" + value)); }

std::size_t occurrences(const std::string& text, const std::string& part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

TEST(Statistics, EveryRowOfBothTablesIsInStatsAndMetrics) {
    Runtime runtime{unpinned(2)};
    const AdminServer admin{runtime, loopback()};
    const std::string stats = adminPage(runtime, admin, "/stats");
    const std::string metrics = adminPage(runtime, admin, "/metrics");

    const auto expectShown = [&](const auto& row) {
        const std::string name = std::string{"pinwheel_shard_"} + row.metricName;
        const bool isCounter = row.kind == StatisticKind::Counter;
        EXPECT_EQ(name.ends_with("_total"), isCounter) << name;
        EXPECT_THAT(metrics, HasSubstr("# HELP " + name + " " + row.help + "\n"));
        EXPECT_THAT(metrics, HasSubstr("# TYPE " + name + (isCounter ? " counter\n" : " gauge\n")));
        EXPECT_EQ(occurrences(metrics, "\n" + name + "{shard="), 2U) << name;
        if (row.jsonKey == nullptr) return;
        EXPECT_EQ(occurrences(stats, jsonMember(row.jsonKey)), 3U) << row.jsonKey; // two shards, and the total
    };
    std::ranges::for_each(detail::reactorStatistics, expectShown);
    std::ranges::for_each(detail::shardStatistics, expectShown);
}

TEST(Statistics, ACountReachesUtilizationAndBothPages) {
    Runtime runtime{unpinned(2)};
    const AdminServer admin{runtime, loopback()};
    runtime.submitTo(1, [] { detail::shardCounter<&ShardUtilization::connections>().add(7); });

    EXPECT_EQ(runtime.utilization().shards[0].connections, 0U);
    EXPECT_EQ(runtime.utilization().shards[1].connections, 7U);
    EXPECT_EQ(occurrences(adminPage(runtime, admin, "/stats"), jsonMember("connections", "7,")), 2U);
    EXPECT_THAT(adminPage(runtime, admin, "/metrics"), HasSubstr(R"(pinwheel_shard_connections{shard="1",cpu=""} 7)"));
}

TEST(Statistics, EveryRowOfTheShardsIsSubtractedByItsKindAndSummed) {
    for (const auto& row : detail::shardStatistics) {
        Utilization earlier;
        earlier.shards.resize(2);
        Utilization later = earlier;
        earlier.shards[0].*row.field = 10;
        later.shards[0].*row.field = 50;
        later.shards[1].*row.field = 300;

        const Utilization window = later - earlier;
        const std::uint64_t expected = row.kind == StatisticKind::Counter ? 40 : 50;
        EXPECT_EQ(window.shards[0].*row.field, expected) << row.metricName;
        if (row.jsonKey == nullptr) continue;
        EXPECT_THAT(toJson(window), HasSubstr(jsonMember(row.jsonKey, std::to_string(expected + 300) + ",")));
    }
}

} // namespace
} // namespace pinwheel::test
