#include "server_stats.hpp"

#include "../activity_table.hpp"

#include "shard_loads.hpp"
#include "units.hpp"

#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/net/resolve.hpp>
#include <pinwheel/net/udp_socket.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace pinwheel::cli::sweep {
namespace {

/// Long enough to tell whether a server is at work.
constexpr std::chrono::milliseconds shortWindow{200};

/// Only this machine's own addresses can be bound.
bool isOwnAddress(const Address& address) {
    if (address.family() == Address::Family::Unix) return true;
    const std::string text = address.toString();
    const Result<Address> anyPort = Address::parse(text.substr(0, text.rfind(':')) + ":0");
    return anyPort && UdpSocket::bind(*anyPort);
}

bool isOnThisMachine(const AdminClient& admin) {
    const Result<std::vector<Address>> addresses = resolve(admin.name(), AdminClient::usualWait);
    return addresses && std::ranges::any_of(*addresses, isOwnAddress);
}

ServerCpus cpusIn(const Json& window) {
    ServerCpus cpus;
    for (const Json& shard : window.at("shards")) {
        const Json& cpu = shard.at("cpu");
        cpus.push_back(cpu.is_null() ? std::nullopt : std::optional{cpu.get<unsigned>()});
    }
    return cpus;
}

std::uint64_t totalOf(const Json& window, const char* key) { return window.at("total").at(key).get<std::uint64_t>(); }

} // namespace

ServerStats::ServerStats(const AdminClient& admin) : admin_{admin}, atRest_(admin.get("/stats")) {
    takesLength_ = atRest_.contains("uptimeSeconds");
    if (takesLength_) atRest_ = window(shortWindow);
    try {
        loadsAtRest_ = loadsIn(atRest_);
        connectionsAtRest_ = totalOf(atRest_, "connections");
        if (isOnThisMachine(admin)) localCpus_ = cpusIn(atRest_);
    } catch (const Json::exception&) {
        throw admin.notAnAdminEndpoint();
    }
    if (loadsAtRest_.empty()) throw admin.notAnAdminEndpoint();
}

Json ServerStats::window(Duration length) const {
    try {
        if (!takesLength_) {
            sleepFor(length);
            return admin_.get("/stats");
        }
        const std::string path = fmt::format("/stats?seconds={:.6f}", Seconds{length}.count());
        return admin_.get(path, length + AdminClient::usualWait);
    } catch (const std::runtime_error&) {
        throw admin_.stoppedAnswering();
    }
}

Duration ServerStats::leadTime(Duration length) const noexcept {
    constexpr std::chrono::milliseconds longestFixedWindow{1250};
    return takesLength_ ? Duration::zero() : std::max<Duration>(longestFixedWindow - length, Duration::zero());
}

std::vector<ShardLoad> ServerStats::loadsIn(const Json& window) const {
    if (window.at("shards").size() != shardCount())
        throw std::runtime_error{fmt::format("the server at {} was replaced during the sweep", name())};
    return shardLoads(window, atRest_);
}

bool ServerStats::hasSeenRequests(unsigned openConnections) const {
    const Json recent = admin_.get("/stats");
    const std::uint64_t connections = totalOf(recent, "connections");
    // Other clients come and go, and the server may close connections itself, so the counts need not agree.
    const bool lacksOurConnections = connections <= connectionsAtRest_ && 2 * connections < openConnections;
    const bool showsNoSign = connections == 0 && totalOf(recent, "switches") == 0;
    return !lacksOurConnections && !showsNoSign;
}

std::optional<std::uint64_t> ServerStats::mostRequestsIn(const Json& window) {
    const Json& total = window.at("total");
    if (!total.contains("routes")) return std::nullopt;
    // A server that has its own code for HTTP counts no routes, but must run something for each request.
    if (total.at("routes").empty()) return totalOf(window, "switches") + totalOf(window, "ticks");

    double responses = 0;
    for (const Json& route : total.at("routes")) responses += countResponses(route, "");
    return static_cast<std::uint64_t>(responses);
}

void ServerStats::awaitRest(Duration patience) const {
    const auto isNearRest = [](const ShardLoad& current, const ShardLoad& atRest) {
        return current.load <= atRest.load + 0.25;
    };
    const Clock::time_point end = now() + patience;
    while (now() < end) {
        if (std::ranges::equal(loadsIn(window(shortWindow)), loadsAtRest_, isNearRest)) return;
    }
    throw std::runtime_error{fmt::format("the server is still busy {} after a step whose requests timed out; give a "
                                         "longer --timeout, or fewer --connections",
                                         formatDuration(patience))};
}

} // namespace pinwheel::cli::sweep
