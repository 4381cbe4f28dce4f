#pragma once

#include <pinwheel/shard/detail/runtime/instances.hpp>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pinwheel {

class Runtime;

namespace detail {

/// One of the user's metrics: its description, and its numbers for every shard. Each shard has numbers of its own, on
/// cache lines of its own, so that an update is a plain store.
struct Metric {
    enum class Kind : std::uint8_t { Counter, Gauge, Histogram };

    /// A number that one shard writes, and any thread reads. It orders nothing.
    class Cell {
    public:
        [[nodiscard]] double get() const noexcept { return value_.load(std::memory_order_relaxed); }
        void set(double value) noexcept { value_.store(value, std::memory_order_relaxed); }
        void add(double amount) noexcept { set(get() + amount); }

    private:
        std::atomic<double> value_ = 0;
    };

    Kind kind;
    std::string name;
    std::string help;
    std::map<std::string, std::string> labels = {};
    std::vector<double> bounds = {};

    // `registerMetric` fills in the rest.
    RuntimeSerial runtime = {};
    std::size_t cellsPerShard = 0; ///< The value, the buckets, and a cache line of padding.
    std::unique_ptr<Cell[]> cells = nullptr;

    /// `thisShard()`, which must be a shard of the metric's runtime.
    [[nodiscard]] unsigned callingShard() const noexcept { return thisShardOf(runtime, "updating a metric"); }
    /// For a histogram, the sum of all that it has observed.
    [[nodiscard]] Cell& value(unsigned shard) const noexcept { return cells[shard * cellsPerShard]; }
    /// A histogram has a bucket for each bound, and a last one for larger values.
    [[nodiscard]] Cell& bucket(unsigned shard, std::size_t index) const noexcept {
        return cells[shard * cellsPerShard + 1 + index];
    }
};

/// Gives the metric its cells, and lists it with the runtime's metrics. Throws `std::invalid_argument`.
[[nodiscard]] std::shared_ptr<Metric> registerMetric(const Runtime& runtime, Metric metric);

} // namespace detail
} // namespace pinwheel
