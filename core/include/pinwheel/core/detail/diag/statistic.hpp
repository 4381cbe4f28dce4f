#pragma once

// A statistic is one field of a public record, such as ReactorStats, and one row in the table beside that record.
// Snapshots, windows, sums, JSON and Prometheus all walk the table, so none of them names a statistic.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace pinwheel::detail {

enum class StatisticKind : std::uint8_t {
    Counter, ///< Only grows. A window has the difference.
    Gauge,   ///< Goes up and down. A window has the later value.
};

template <typename Of>
struct Statistic {
    using Record = Of;

    std::uint64_t Record::* field;
    StatisticKind kind;
    const char* jsonKey;    ///< Null for a statistic that JSON leaves out.
    const char* metricName; ///< Without the prefix that all have. A counter's ends in `_total`.
    const char* help;       ///< One sentence, for Prometheus.
};

/// A number that one thread writes, at the cost of a plain store, and any thread reads. It orders nothing.
class RelaxedCounter {
public:
    void add(std::uint64_t amount = 1) noexcept { set(get() + amount); }
    void subtract(std::uint64_t amount = 1) noexcept { set(get() - amount); }
    void set(std::uint64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t> value_ = 0;
};

/// The live value of each statistic in `Table`, a `std::array` of Statistic. One thread writes, and any thread reads.
template <const auto& Table>
class Counters {
public:
    using Record = typename std::remove_cvref_t<decltype(Table)>::value_type::Record;

    template <std::uint64_t Record::* Field>
    [[nodiscard]] RelaxedCounter& of() noexcept {
        return counters_[rowOf<Field>()];
    }

    template <std::uint64_t Record::* Field>
    [[nodiscard]] const RelaxedCounter& of() const noexcept {
        return counters_[rowOf<Field>()];
    }

    void copyTo(Record& record) const noexcept {
        for (std::size_t row = 0; row < Table.size(); ++row) record.*Table[row].field = counters_[row].get();
    }

private:
    template <std::uint64_t Record::* Field>
    [[nodiscard]] static consteval std::size_t rowOf() {
        constexpr auto found = std::ranges::find(Table, Field, &Statistic<Record>::field);
        static_assert(found != Table.end(), "this field needs a row in the table of statistics beside its struct");
        return static_cast<std::size_t>(found - Table.begin());
    }

    std::array<RelaxedCounter, Table.size()> counters_;
};

/// Turns `later` into the window since `earlier`. A counter stops at zero.
template <typename Record, std::size_t Rows>
void subtractStatistics(const std::array<Statistic<Record>, Rows>& table, Record& later,
                        const Record& earlier) noexcept {
    for (const Statistic<Record>& row : table) {
        if (row.kind == StatisticKind::Counter) later.*row.field -= std::min(later.*row.field, earlier.*row.field);
    }
}

template <typename Record, std::size_t Rows>
void addStatistics(const std::array<Statistic<Record>, Rows>& table, Record& sum, const Record& more) noexcept {
    for (const Statistic<Record>& row : table) sum.*row.field += more.*row.field;
}

} // namespace pinwheel::detail
