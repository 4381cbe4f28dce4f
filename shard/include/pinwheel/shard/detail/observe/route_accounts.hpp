#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/utilization.hpp>

#include <array>
#include <atomic>
#include <map>
#include <vector>

namespace pinwheel::detail {

/// The live figures of one shard's routes. Only that shard writes, and any thread reads. The layer above says what a
/// route is; this one only keeps the numbers.
class RouteAccounts : NonCopyable {
public:
    RouteAccounts() = default;
    ~RouteAccounts();

    /// A route's first response needs memory, and is not counted if there is none.
    void count(ActivityId route, int status, Duration latency) noexcept {
        Account* account = accounts_[indexOf(route)].load(std::memory_order_relaxed);
        if (account == nullptr) [[unlikely]] {
            account = open(route);
            if (account == nullptr) return;
        }
        account->latency.add(latency);
        StatusCount& first = account->statuses.front();
        StatusCount& place = first.isFor(status) ? first : account->placeOf(status);
        place.count.store(place.count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }

    /// The routes that have answered, by name.
    [[nodiscard]] std::vector<Utilization::Route> read() const;

private:
    struct StatusCount {
        std::atomic<int> status = 0; ///< Set before the first count is released.
        std::atomic<std::uint64_t> count = 0;

        [[nodiscard]] bool isFor(int wanted) const noexcept { return status.load(std::memory_order_relaxed) == wanted; }
    };
    struct alignas(64) Account {
        /// A route has few statuses, and mostly one, so they are searched in the order in which they first came. The
        /// last place is for all that find no other.
        std::array<StatusCount, 32> statuses;
        LiveHistogram latency;

        [[nodiscard]] StatusCount& placeOf(int status) noexcept;
    };

    /// Null if there is no memory.
    [[nodiscard]] Account* open(ActivityId route) noexcept;

    /// Owned. Released by `open`, and acquired by `read`.
    std::array<std::atomic<Account*>, maxActivities> accounts_{};
};

/// Null on a thread that is no shard.
[[nodiscard]] RouteAccounts* routesOfThisShard() noexcept;

/// Adds up the figures of routes by their names.
class RouteSum {
public:
    void add(const Utilization::Route& route);
    void subtract(const Utilization::Route& route);
    /// Those that have any response, by name.
    [[nodiscard]] std::vector<Utilization::Route> list() const;

private:
    std::map<std::string, Utilization::Route> routes_;
};

} // namespace pinwheel::detail
