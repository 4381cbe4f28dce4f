#pragma once

#include <pinwheel/shard/utilization.hpp>

#include <nlohmann/json.hpp>

namespace pinwheel::detail {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json windowAsJson(const Utilization& window);

/// A name that is not UTF-8 spoils only itself.
[[nodiscard]] inline std::string jsonText(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace pinwheel::detail
