#pragma once

#include <filesystem>
#include <optional>

namespace pinwheel::detail {

/// The tightest CPU quota, in CPUs, of this process's cgroups and their ancestors, in versions 1 and 2. All files are
/// read below `root`.
[[nodiscard]] std::optional<double> readCpuQuota(const std::filesystem::path& root = "/");

} // namespace pinwheel::detail
