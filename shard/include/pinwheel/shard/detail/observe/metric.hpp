#pragma once

#include <pinwheel/shard/detail/runtime/instances.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pinwheel {

class Runtime;

namespace detail {

struct Metric {
    enum class Kind : std::uint8_t { Counter, Gauge, Histogram };

    /// One shard writes it, and any thread reads it. It orders nothing.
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

    RuntimeSerial runtime = {};
    std::size_t stride = 0; ///< Leaves a cache line between the shards.
    /// For each shard: the value or sum, then a histogram's buckets.
    std::unique_ptr<Cell[]> cells = nullptr;

    [[nodiscard]] Cell* local() const noexcept { return &cells[thisShardOf(runtime, "updating a metric") * stride]; }
};

[[nodiscard]] std::shared_ptr<Metric> registerMetric(const Runtime& runtime, Metric metric);

} // namespace detail
} // namespace pinwheel
