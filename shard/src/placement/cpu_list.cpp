#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>

#include <bitset>
#include <ranges>
#include <stdexcept>

namespace pinwheel::detail {

std::vector<unsigned> parseCpuList(std::string_view text, std::string_view setting) {
    const auto invalid = [&](std::string_view problem) {
        return std::invalid_argument{fmt::format(
            "{} {:?} {}; give distinct CPU numbers and rising ranges, such as 0-3,8", setting, text, problem)};
    };
    const auto parseCpu = [&](std::string_view digits) {
        const std::optional<unsigned> cpu = parseNumber<unsigned>(trimmed(digits));
        if (!cpu) throw invalid("is not a CPU list");
        if (*cpu >= maxCpus) throw invalid(fmt::format("goes past CPU {}, the last that Linux has", maxCpus - 1));
        return *cpu;
    };
    if (trimmed(text).empty()) throw invalid("is empty");

    std::vector<unsigned> cpus;
    std::bitset<maxCpus> seen;
    for (const auto part : std::views::split(text, ',')) {
        const std::string_view item{part.begin(), part.end()};
        const std::size_t dash = item.find('-');
        const unsigned first = parseCpu(item.substr(0, dash));
        const unsigned last = dash == std::string_view::npos ? first : parseCpu(item.substr(dash + 1));
        if (last < first) throw invalid("has a range that runs backwards");
        for (unsigned cpu = first; cpu <= last; ++cpu) {
            if (seen[cpu]) throw invalid(fmt::format("names CPU {} twice", cpu));
            seen[cpu] = true;
            cpus.push_back(cpu);
        }
    }
    return cpus;
}

std::string formatCpuList(std::span<const unsigned> cpus) {
    std::string text;
    std::size_t first = 0;
    while (first < cpus.size()) {
        std::size_t last = first;
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
        text += fmt::format("{}{}", text.empty() ? "" : ",", cpus[first]);
        if (last != first) text += fmt::format("-{}", cpus[last]);
        first = last + 1;
    }
    return text;
}

} // namespace pinwheel::detail
