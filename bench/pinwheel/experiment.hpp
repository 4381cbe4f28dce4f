#pragma once

#include "table.hpp"
#include "workload.hpp"

#include <array>

namespace pinwheel::cli {

inline constexpr std::array<std::string_view, 4> workloadNames{"echo", "messages", "duty", "none"};

/// What `pinwheel idle` measures. Its calls block, and throw if a request fails.
class Experiment {
public:
    Experiment(RuntimeOptions options, Workload workload, bool records);

    /// A window in the shape of `toJson`, with the workload's own figures.
    [[nodiscard]] Json runOnce();
    /// The run at full load, with "steps": a run for each offered load, with spinning and without.
    [[nodiscard]] Json sweep();
    /// What the page of charts shows, given what `runOnce` or `sweep` gave.
    [[nodiscard]] Json recording(const Json& report) const;
    /// Such as "Workload echo on 2 shards: as asked". Known after a run.
    [[nodiscard]] const std::string& title() const noexcept { return title_; }

private:
    [[nodiscard]] Json run(const RuntimeOptions& options, const Workload& workload, int samples);

    RuntimeOptions options_;
    Workload workload_;
    std::optional<std::vector<Utilization>> samples_;
    std::string title_;
};

} // namespace pinwheel::cli
