// What parses can be printed, and then parses to the same.

#include "fuzz.hpp"

#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <stdexcept>

void fuzz(std::string_view bytes) {
    using namespace pinwheel::detail;
    std::vector<unsigned> cpus;
    try {
        cpus = parseCpuList(bytes, "cpus");
    } catch (const std::invalid_argument&) {
        return;
    }
    require(!cpus.empty() && parseCpuList(formatCpuList(cpus), "cpus") == cpus);
}
