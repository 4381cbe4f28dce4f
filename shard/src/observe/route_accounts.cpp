#include <pinwheel/shard/detail/observe/route_accounts.hpp>

#include <algorithm>
#include <new>
#include <span>

namespace pinwheel::detail {

RouteAccounts::~RouteAccounts() {
    for (const std::atomic<Account*>& account : accounts_) delete account.load(std::memory_order_relaxed);
}

RouteAccounts::Account* RouteAccounts::open(ActivityId route) noexcept {
    auto* account = new (std::nothrow) Account;
    accounts_[indexOf(route)].store(account, std::memory_order_release);
    return account;
}

RouteAccounts::StatusCount& RouteAccounts::Account::placeOf(int status) noexcept {
    for (StatusCount& place : std::span{statuses}.first(statuses.size() - 1)) {
        if (place.isFor(0)) place.status.store(status, std::memory_order_relaxed);
        if (place.isFor(status)) return place;
    }
    return statuses.back();
}

std::vector<Utilization::Route> RouteAccounts::read() const {
    RouteSum sum;
    for (std::size_t index = 0; index < accounts_.size(); ++index) {
        const Account* account = accounts_[index].load(std::memory_order_acquire);
        if (account == nullptr) continue;
        Utilization::Route route{.name = nameOf(static_cast<ActivityId>(index))};
        for (const StatusCount& place : account->statuses) {
            const std::uint64_t count = place.count.load(std::memory_order_acquire);
            if (count != 0) route.responses[place.status.load(std::memory_order_relaxed)] = count;
        }
        route.latency = account->latency.read();
        sum.add(route);
    }
    return sum.list();
}

void RouteSum::add(const Utilization::Route& route) {
    Utilization::Route& sum = routes_[route.name];
    sum.name = route.name;
    sum.latency = sum.latency + route.latency;
    for (const auto& [status, count] : route.responses) sum.responses[status] += count;
}

void RouteSum::subtract(const Utilization::Route& route) {
    Utilization::Route& sum = routes_[route.name];
    sum.latency = sum.latency - route.latency;
    for (const auto& [status, count] : route.responses) {
        std::uint64_t& left = sum.responses[status];
        left -= std::min(left, count);
        if (left == 0) sum.responses.erase(status);
    }
}

std::vector<Utilization::Route> RouteSum::list() const {
    std::vector<Utilization::Route> routes;
    for (const auto& [name, route] : routes_) {
        if (!route.responses.empty()) routes.push_back(route);
    }
    return routes;
}

} // namespace pinwheel::detail
