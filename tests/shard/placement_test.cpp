#include <support/shards.hpp>

#include "platform/linux/cpu_quota.hpp"
#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace pinwheel::test {
namespace {

using testing::AllOf;

/// The shards' CPUs, in order.
std::string planned(const Topology& topology, const RuntimeOptions& options = {}) {
    std::vector<unsigned> ids;
    for (const std::optional<Cpu>& cpu : planPlacement(topology, options).shards) ids.push_back(cpu.value().id);
    return detail::formatCpuList(ids);
}

Topology twoSockets() { return Topology::synthetic("pack:2 numa:1 core:2 pu:2"); }

TEST(Placement, TakesDistinctCoresBeforeSiblings) {
    EXPECT_EQ(planned(twoSockets()), "0,2,4,6,1,3,5,7");
    EXPECT_EQ(planned(twoSockets(), {.shards = 2}), "0,2");
    EXPECT_EQ(planned(twoSockets(), {.shards = 3, .numa = NumaPolicy::Spread}), "0,4,2");
    EXPECT_EQ(planned(twoSockets(), {.physicalCoresOnly = true}), "0,2,4,6");
    EXPECT_EQ(planned(twoSockets(), {.keepFree = "0-3"}), "4,6,5,7");
    EXPECT_EQ(planned(twoSockets(), {.cpus = " 7, 0 - 2\r\n"}), "7,0-2");
}

TEST(Placement, PrefersFastCoresAndCopesWithOddMachines) {
    const Topology hybrid{{{.id = 0, .core = 0},
                           {.id = 1, .core = 1},
                           {.id = 2, .core = 2, .speed = 1},
                           {.id = 3, .core = 2, .speed = 1}}};
    EXPECT_EQ(planned(hybrid), "2,0-1,3");
    EXPECT_EQ(planned(Topology::synthetic("core:2 pu:2(indexes=4,68,9,73)")), "4,9,68,73");
    EXPECT_EQ(planned(Topology::synthetic("pu:1")), "0");
    EXPECT_EQ(planned(Topology::synthetic(" Core : 2   PU: 1 ")), "0-1");
}

TEST(Placement, KeepsToTheMaskAndUsesIsolatedCpusOnlyWhenAsked) {
    Topology topology = Topology::synthetic("core:3 pu:2");
    topology.cpus[0].allowed = false; // its core still counts, through CPU 1
    topology.cpus[4].allowed = false;
    topology.cpus[4].isolated = topology.cpus[5].isolated = true;
    EXPECT_EQ(planned(topology), "1-3");
    EXPECT_EQ(planned(topology, {.cpus = "4-5"}), "4-5");
    EXPECT_THAT(planPlacement(topology, {.cpus = "4-5"}).helperCpus, ElementsAre(1, 2, 3));
}

TEST(Placement, TheQuotaLimitsOnlyTheDefault) {
    Topology topology = twoSockets();
    topology.quota = 0.5;
    EXPECT_EQ(planned(topology), "0");
    topology.quota = 2.5;
    EXPECT_EQ(planned(topology), "0,2,4");
    EXPECT_THAT(planPlacement(topology, {}).reason, HasSubstr("quota of 2.5"));
    EXPECT_EQ(planned(topology, {.shards = 4}), "0,2,4,6");
    EXPECT_EQ(planned(topology, {.cpus = "0-4"}), "0-4");
}

TEST(Placement, NamesABadValueAndWhatIsAllowed) {
    const auto refusal = [](const RuntimeOptions& options) {
        return messageOf<std::invalid_argument>([&] { return planPlacement(twoSockets(), options); });
    };
    for (const std::string list : {"3-1", "0,0", "abc", "", "1,", "-1", "0-4000000000"}) {
        EXPECT_THAT(refusal({.cpus = list}), AllOf(HasSubstr('"' + list + '"'), HasSubstr("such as 0-3,8")));
    }
    EXPECT_THAT(refusal({.cpus = "8"}), AllOf(HasSubstr("CPU 8"), HasSubstr("0-7")));
    EXPECT_THAT(refusal({.shards = 0}), AllOf(HasSubstr("is 0"), HasSubstr("from 1")));
    EXPECT_THAT(refusal({.shards = 9}), AllOf(HasSubstr("9 shards"), HasSubstr("at most 8")));
    EXPECT_THAT(refusal({.keepFree = "0-7"}), HasSubstr("leaves no CPU"));
    EXPECT_EQ(planPlacement(twoSockets(), unpinned(9)).shards.size(), 9U);
}

std::optional<double> quotaOf(const std::map<std::string, std::string>& files) {
    namespace fs = std::filesystem;
    const fs::path root = fs::temp_directory_path() / ("pinwheel-cgroups-" + std::to_string(getpid()));
    const AtExit cleanUp{[&] { fs::remove_all(root); }};
    for (const auto& [path, text] : files) {
        fs::create_directories((root / path).parent_path());
        std::ofstream{root / path} << text << '\n';
    }
    return detail::readCpuQuota(root);
}

TEST(CpuQuota, IsTheTightestAncestorsInVersion2) {
    const auto quota = [](const char* parent, const char* own) {
        return quotaOf({{"proc/self/cgroup", "0::/a/b"},
                        {"proc/self/mountinfo", "30 1 0:26 / /cg rw shared:9 - cgroup2 cgroup2 rw"},
                        {"cg/a/cpu.max", parent},
                        {"cg/a/b/cpu.max", own}});
    };
    EXPECT_EQ(quota("max 100000", "max 100000"), std::nullopt);
    EXPECT_EQ(quota("max 100000", "50000 100000"), 0.5);
    EXPECT_EQ(quota("800000 100000", "250000 100000"), 2.5);
    EXPECT_EQ(quota("150000 100000", "250000 100000"), 1.5);
}

TEST(CpuQuota, IsTheTightestAncestorsInVersion1InsideAContainer) {
    const auto quota = [](const char* parent, const char* own) {
        return quotaOf({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/box/job"},
                        {"proc/self/mountinfo", "31 1 0:27 /box /cg rw - cgroup cgroup rw,cpu,cpuacct"},
                        {"cg/cpu.cfs_quota_us", parent},
                        {"cg/cpu.cfs_period_us", "100000"},
                        {"cg/job/cpu.cfs_quota_us", own},
                        {"cg/job/cpu.cfs_period_us", "100000"}});
    };
    EXPECT_EQ(quota("-1", "-1"), std::nullopt);
    EXPECT_EQ(quota("-1", "50000"), 0.5);
    EXPECT_EQ(quota("-1", "250000"), 2.5);
    EXPECT_EQ(quota("150000", "250000"), 1.5);
}

TEST(CpuQuota, IsFoundWhereMountinfoEscapesABlank) {
    EXPECT_EQ(quotaOf({{"proc/self/cgroup", "0::/my box/job"},
                       {"proc/self/mountinfo", R"(30 1 0:26 /my\040box /c\040g\134 rw - cgroup2  rw)"},
                       {"c g\\/job/cpu.max", "50000 100000"}}),
              0.5);
}

TEST(CpuQuota, IsFoundUnderAGlobalLocale) {
    struct GroupsDigitsWithBlanks : std::numpunct<char> {
        [[nodiscard]] char do_thousands_sep() const override { return ' '; }
        [[nodiscard]] std::string do_grouping() const override { return "\3"; }
    };
    const std::locale before = std::locale::global({std::locale{}, new GroupsDigitsWithBlanks});
    const AtExit restore{[&] { std::locale::global(before); }};
    EXPECT_EQ(quotaOf({{"proc/self/cgroup", "0::/"},
                       {"proc/self/mountinfo", "30 1 0:26 / /cg rw - cgroup2 cgroup2 rw"},
                       {"cg/cpu.max", "150000 100000"}}),
              1.5);
}

TEST(Topology, ASyntheticOneIsNotCutAtANul) {
    EXPECT_THAT(messageOf([] { return Topology::synthetic(std::string{"pu:2\0 more", 10}); }),
                HasSubstr("does not describe a machine"));
}

TEST(ShardOf, IsEvenForPoorHashesAndNeverChanges) {
    for (const std::uint64_t step : {1ULL, 64ULL, 1ULL << 40U}) {
        std::array<int, 7> counts{};
        for (std::uint64_t key = 0; key < 70'000; ++key) ++counts.at(shardOf(key * step, 7));
        for (const int count : counts) EXPECT_NEAR(count, 10'000, 400);
    }
    EXPECT_THAT((std::array{shardOf(1, 1000), shardOf(2, 1000), shardOf(UINT64_MAX, 1000)}),
                ElementsAre(846, 332, 694));
}

} // namespace
} // namespace pinwheel::test
