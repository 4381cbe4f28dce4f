#include "platform/linux/cpu_quota.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace pinwheel::detail {
namespace {

namespace fs = std::filesystem;

enum class Version : char { One, Two };

bool namesCpuController(const std::string& commaSeparated) { return ("," + commaSeparated + ",").contains(",cpu,"); }

/// The process's cgroup, from lines such as "3:cpu,cpuacct:/a/b" and "0::/a/b".
std::optional<fs::path> ownCgroup(const fs::path& root, Version version) {
    std::ifstream file{root / "proc/self/cgroup"};
    for (std::string line; std::getline(file, line);) {
        const std::size_t first = line.find(':');
        const std::size_t second = line.find(':', first + 1);
        if (second == std::string::npos) continue;
        const std::string controllers = line.substr(first + 1, second - first - 1);
        const bool isWanted = version == Version::Two ? controllers.empty() : namesCpuController(controllers);
        if (isWanted) return line.substr(second + 1);
    }
    return std::nullopt;
}

std::vector<std::string> wordsIn(const fs::path& path) {
    std::string line;
    std::getline(std::ifstream{path}, line);
    return splitWords(line);
}

/// Zero if that word is missing, or is not a number.
double numberAt(const std::vector<std::string>& words, std::size_t index) {
    return index < words.size() ? parseNumber<double>(words[index]).value_or(0) : 0;
}

/// "No limit" is "max" in version 2, and -1 in version 1.
std::optional<double> quotaIn(const fs::path& directory, Version version) {
    double quota = 0;
    double period = 0;
    if (version == Version::Two) {
        const std::vector<std::string> words = wordsIn(directory / "cpu.max");
        quota = numberAt(words, 0);
        period = numberAt(words, 1);
    } else {
        quota = numberAt(wordsIn(directory / "cpu.cfs_quota_us"), 0);
        period = numberAt(wordsIn(directory / "cpu.cfs_period_us"), 0);
    }
    return quota > 0 && period > 0 ? std::optional{quota / period} : std::nullopt;
}

/// In mountinfo, a blank or a backslash in a path is a backslash and three octal digits.
std::string unescapedPath(std::string_view field) {
    std::string path;
    while (!field.empty()) {
        unsigned char escaped = 0;
        const bool isEscape = field.size() >= 4 && field[0] == '\\' &&
                              std::from_chars(&field[1], field.begin() + 4, escaped, 8).ptr == field.begin() + 4;
        path += isEscape ? static_cast<char>(escaped) : field[0];
        field.remove_prefix(isEscape ? 4 : 1);
    }
    return path;
}

} // namespace

std::optional<double> readCpuQuota(const fs::path& root) {
    std::optional<double> tightest;
    std::ifstream mounts{root / "proc/self/mountinfo"};
    for (std::string line; std::getline(mounts, line);) {
        // id parent device shown-cgroup mount-point options... - type source super-options; the source may be empty
        const std::vector<std::string> fields = splitWords(line);
        const auto dash = std::ranges::find(fields, "-");
        if (dash - fields.begin() < 5 || fields.end() - dash < 3) continue;
        const std::string shown = unescapedPath(fields[3]);
        const std::string mountPoint = unescapedPath(fields[4]);
        const std::string& type = dash[1];
        const std::string& options = fields.back();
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
