#pragma once

#include <pinwheel/core/future.hpp>
#include <pinwheel/shard/detail/observe/load.hpp>
#include <pinwheel/shard/detail/observe/metric.hpp>
#include <pinwheel/shard/runtime.hpp>
#include <pinwheel/shard/trace.hpp>
#include <pinwheel/shard/utilization.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// One fiber, as its shard saw it while listing its fibers. A plain value.
struct FiberSummary {
    std::uint64_t id = 0;
    std::string name;
    GroupId group = GroupId::Main;
    ActivityId activity = ActivityId::Loop;
    bool isWaiting = false;
    std::optional<std::string> waitingFor = {}; ///< The call in which it waits, if that is known.
};

/// An observer of a runtime must work while the shards are stuck, and after the Runtime has gone. A view gives such an
/// observer all that can be read, and no way to change anything. Only `recordTrace` waits, and only that and
/// `listFibers` wake a shard. A copyable handle; any thread.
class RuntimeView {
public:
    explicit RuntimeView(const Runtime& runtime) noexcept;

    [[nodiscard]] unsigned shardCount() const noexcept;
    /// As `Runtime::utilization`.
    [[nodiscard]] Utilization utilization() const;
    /// As `readLoad`.
    [[nodiscard]] LoadReading load(unsigned shard) const noexcept;
    /// The user's metrics. Metrics of one name are next to each other.
    [[nodiscard]] std::vector<std::shared_ptr<const Metric>> metrics() const;

    /// What has the shard's CPU, such as `fiber "indexer"`. Empty for the reactor's own code.
    [[nodiscard]] std::string running(unsigned shard) const;
    /// The group of that, if it is in one.
    [[nodiscard]] std::optional<GroupId> runningGroup(unsigned shard) const;
    /// What the shard's time is counting for, unless the shard is idle.
    [[nodiscard]] std::optional<ActivityId> runningActivity(unsigned shard) const noexcept;
    [[nodiscard]] std::uint64_t fiberCount(unsigned shard) const noexcept;
    /// Asks the shard for its oldest `limit` fibers. A stuck shard answers late, and one that has ended breaks the
    /// promise.
    [[nodiscard]] Future<std::vector<FiberSummary>> listFibers(unsigned shard, std::size_t limit) const;

    /// As the public `recordTrace`.
    [[nodiscard]] Result<Trace> recordTrace(const TraceOptions& options) const;

private:
    std::shared_ptr<RuntimeParts> parts_;
};

} // namespace pinwheel::detail
