#include <pinwheel/shard/options.hpp>

#include "platform/shard_platform.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {
namespace {

/// Empty if the variable is unset or blank. A deployment template with no value for a variable leaves it blank.
std::string_view environmentVariable(const char* name) {
    const char* value = detail::shardPlatform().environmentVariable(name);
    return detail::trimmed(value != nullptr ? value : "");
}

} // namespace

RuntimeOptions withEnvironment(RuntimeOptions options) {
    if (const std::string_view cpus = environmentVariable("PINWHEEL_CPUS"); !options.cpus && !cpus.empty()) {
        (void)detail::parseCpuList(cpus, "PINWHEEL_CPUS"); // only to throw, naming the variable, if it is malformed
        options.cpus = cpus;
    }
    if (const std::string_view shards = environmentVariable("PINWHEEL_SHARDS"); !options.shards && !shards.empty()) {
        options.shards = detail::parseNumber<unsigned>(shards);
        if (!options.shards || *options.shards == 0 || *options.shards > detail::maxShards) {
            throw std::invalid_argument{
                fmt::format("PINWHEEL_SHARDS is {:?}; it must be a number from 1 to {}", shards, detail::maxShards)};
        }
    }
    return options;
}

} // namespace pinwheel
