#include <pinwheel/net/detail/program/runtime_flags.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/program.hpp>
#include <pinwheel/shard/detail/host.hpp>

namespace pinwheel::detail {

void addRuntimeFlags(Command& command, RuntimeOptions& options) {
    command.option("--cpus", "LIST", "The CPUs to run on, in shard order, such as 0-3,8 (default: all allowed)",
                   [&](const std::string& value) { options.cpus = value; });
    command.option("--shards", "N", "How many shards (default: one for each CPU, within the cgroup's quota)",
                   [&](const std::string& value) { options.shards = program::parseCount(value, 1, maxShards); });
    command.flag("--no-pin", "Let the kernel place the shards; allows more shards than CPUs",
                 [&] { options.pin = false; });
    command.option("--spin", "DURATION", "The longest spin before a shard sleeps (default: 50us)",
                   [&](const std::string& value) { options.reactor.spinBeforeSleep = program::parseDuration(value); });
    command.option("--numa", "compact|spread", "Fill one NUMA node first (default), or take them in turn",
                   [&](const std::string& value) {
                       options.numa = static_cast<NumaPolicy>(parseChoice(value, {"compact", "spread"}));
                   });
    command.flag("--physical-cores", "Use one hardware thread of each core", [&] { options.physicalCoresOnly = true; });
    command.option("--keep-free", "LIST", "CPUs to put no shard on",
                   [&](const std::string& value) { options.keepFree = value; });
}

} // namespace pinwheel::detail
