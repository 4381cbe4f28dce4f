#include "fleet.hpp"

#include <pinwheel/core/fiber.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace pinwheel::cli {
namespace {

Json askServer(const AdminClient& client, std::string_view path) {
    Json server{{"address", client.name()}};
    try {
        server.update(client.get(path));
    } catch (const std::runtime_error& error) {
        server["error"] = error.what();
    }
    return server;
}

} // namespace

Json askFleet(std::span<const AdminClient> clients, std::string_view path) {
    std::vector<Fiber<Json>> askers;
    askers.reserve(clients.size());
    for (const AdminClient& client : clients)
        askers.push_back(spawn([&client, path] { return askServer(client, path); }));
    Json servers = Json::array();
    for (Fiber<Json>& asker : askers) servers.push_back(asker.join());

    if (std::ranges::all_of(servers, [](const Json& server) { return server.contains("error"); }))
        throw std::runtime_error{"no server answers: " + servers.front().at("error").get<std::string>()};
    return {{"servers", std::move(servers)}};
}

Json fleetTotal(const Json& servers) {
    std::size_t shardCount = 0;
    for (const Json& server : servers) shardCount += server.value("shards", Json::array()).size();

    Json total{{"shardCount", shardCount}};
    for (const Json& server : servers) {
        if (server.contains("error")) continue;
        const double part = static_cast<double>(server.at("shards").size()) / static_cast<double>(shardCount);
        const Json& figures = server.at("total");
        for (const char* key : ratioKeys) total[key] = total.value(key, 0.0) + part * figures.at(key).get<double>();
        for (const auto& [key, value] : figures.items()) {
            if (value.is_number_unsigned())
                total[key] = total.value(key, std::uint64_t{0}) + value.get<std::uint64_t>();
        }
    }
    return total;
}

} // namespace pinwheel::cli
