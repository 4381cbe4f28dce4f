#include <pinwheel/shard/detail/cpu_quota.hpp>

#include <fstream>
#include <sstream>
#include <string>

namespace pinwheel::detail {
namespace {

namespace fs = std::filesystem;

enum class Version : char { One, Two };

bool namesCpuController(const std::string& commaSeparated) { return ("," + commaSeparated + ",").contains(",cpu,"); }

/// From lines such as "3:cpu,cpuacct:/a/b" and "0::/a/b".
std::optional<fs::path> ownCgroup(const fs::path& root, Version version) {
    std::ifstream file{root / "proc/self/cgroup"};
    for (std::string id, controllers, path;
         std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
        if (version == Version::Two ? controllers.empty() : namesCpuController(controllers)) return path;
    }
    return std::nullopt;
}

/// "No limit" is "max" in version 2, which reads as 0, and -1 in version 1.
std::optional<double> quotaIn(const fs::path& directory, Version version) {
    double quota = 0;
    double period = 0;
    if (version == Version::Two) {
        std::ifstream{directory / "cpu.max"} >> quota >> period;
    } else {
        std::ifstream{directory / "cpu.cfs_quota_us"} >> quota;
        std::ifstream{directory / "cpu.cfs_period_us"} >> period;
    }
    return quota > 0 && period > 0 ? std::optional{quota / period} : std::nullopt;
}

} // namespace

std::optional<double> readCpuQuota(const fs::path& root) {
    std::optional<double> tightest;
    std::ifstream mounts{root / "proc/self/mountinfo"};
    for (std::string line; std::getline(mounts, line);) {
        // id parent device shown-cgroup mount-point options... - type source super-options
        std::string skipped;
        std::string shown;
        std::string mountPoint;
        std::string type;
        std::string options;
        std::istringstream fields{line};
        fields >> skipped >> skipped >> skipped >> shown >> mountPoint;
        while (fields >> skipped && skipped != "-") {
        }
        fields >> type >> skipped >> options;
        if (type != "cgroup2" && (type != "cgroup" || !namesCpuController(options))) continue;

        const Version version = type == "cgroup2" ? Version::Two : Version::One;
        const std::optional<fs::path> own = ownCgroup(root, version);
        if (!own) continue;
        // In a container the mount shows only a subtree, so the path is taken from there.
        fs::path directory = root / fs::path{mountPoint}.relative_path();
        for (const fs::path& step : "." / own->lexically_relative(shown)) {
            if (step == "..") break;
            directory /= step;
            const std::optional<double> quota = quotaIn(directory, version);
            if (quota && (!tightest || *quota < *tightest)) tightest = quota;
        }
    }
    return tightest;
}

} // namespace pinwheel::detail
