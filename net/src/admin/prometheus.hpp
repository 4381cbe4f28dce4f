#pragma once

#include <pinwheel/shard/detail/host.hpp>

#include <string>

namespace pinwheel::detail {

/// The page at /metrics, in Prometheus's text format, version 0.0.4.
[[nodiscard]] std::string metricsPage(const RuntimeView& runtime);

} // namespace pinwheel::detail
