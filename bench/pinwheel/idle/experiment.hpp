#pragma once

#include "../table.hpp"
#include "workload.hpp"

#include <array>
#include <cstdint>

namespace pinwheel::cli {

/// In the order of `Workload::Kind`.
inline constexpr std::array<std::string_view, 5> workloadNames{"echo", "messages", "duty", "none", "files"};

/// Whether to keep the samples over time that a page of charts needs.
enum class Recording : std::uint8_t { Off, On };

/// Runs the workload of `pinwheel idle` on a runtime of its own, and reports on it in JSON. The calls that run it
/// block, and throw if a request fails.
class Experiment {
public:
    Experiment(RuntimeOptions options, Workload workload, Recording recording);

    /// A window in the shape of `toJson`, with the workload's own figures.
    [[nodiscard]] Json runOnce();
    /// The run at full load, with "steps": a run for each offered load, with spinning and without.
    [[nodiscard]] Json sweep();
    /// What the page of charts shows, given what `runOnce` or `sweep` gave. The first needs `Recording::On`.
    [[nodiscard]] Json recording(const Json& report) const;
    /// Such as "Workload echo on 2 shards: as asked". Known after a run.
    [[nodiscard]] const std::string& title() const noexcept { return title_; }

private:
    [[nodiscard]] Json run(const RuntimeOptions& options, const Workload& workload);

    RuntimeOptions options_;
    Workload workload_;
    std::optional<std::vector<Utilization>> samples_;
    std::string title_;
};

} // namespace pinwheel::cli
