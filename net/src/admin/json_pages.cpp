#include "admin/json_pages.hpp"

#include <nlohmann/json.hpp>

#include <mutex>

namespace pinwheel::detail {
namespace {

using PageJson = nlohmann::ordered_json;

/// Names come from the user. One that is not UTF-8 must spoil only itself, and not the page.
std::string serialize(const PageJson& json) {
    constexpr int noIndent = -1;
    constexpr bool asciiOnly = false;
    return json.dump(noIndent, ' ', asciiOnly, PageJson::error_handler_t::replace);
}

PageJson runningOrNull(const RuntimeView& runtime, unsigned shard) {
    const std::string running = runtime.running(shard);
    return running.empty() ? PageJson() : PageJson(running);
}

PageJson runningGroupOrNull(const RuntimeView& runtime, unsigned shard) {
    const std::optional<GroupId> group = runtime.runningGroup(shard);
    return group ? PageJson(nameOf(*group)) : PageJson();
}

PageJson runningActivityOrNull(const RuntimeView& runtime, unsigned shard) {
    const std::optional<ActivityId> activity = runtime.runningActivity(shard);
    return activity ? PageJson(nameOf(*activity)) : PageJson();
}

PageJson fibersAsJson(const std::vector<FiberSummary>& fibers) {
    PageJson json = PageJson::array();
    for (const FiberSummary& fiber : fibers) {
        json.push_back({{"id", fiber.id},
                        {"name", fiber.name},
                        {"group", nameOf(fiber.group)},
                        {"activity", nameOf(fiber.activity)},
                        {"state", fiber.isWaiting ? "waiting" : "runnable"},
                        {"waitingFor", fiber.waitingFor ? PageJson(*fiber.waitingFor) : PageJson()}});
    }
    return json;
}

} // namespace

std::string statsPage(const RuntimeView& runtime, const Utilization& earlier) {
    const Utilization latest = runtime.utilization();
    PageJson json = PageJson::parse(toJson(latest - earlier));
    json["uptimeSeconds"] = latest.seconds();
    for (unsigned shard = 0; shard < runtime.shardCount(); ++shard) {
        json["shards"][shard]["running"] = runningOrNull(runtime, shard);
        json["shards"][shard]["runningActivity"] = runningActivityOrNull(runtime, shard);
    }
    return serialize(json);
}

void FibersPage::requestListings() {
    constexpr std::size_t maxFibersListed = 1000;
    for (unsigned shard = 0; shard < runtime_.shardCount(); ++shard) {
        auto& listing = listings_[shard];
        const bool isUnanswered = listing && !listing->isReadable();
        if (!isUnanswered) listing = runtime_.listFibers(shard, maxFibersListed);
    }
}

std::string FibersPage::render() {
    const std::lock_guard lock{rendering_};
    requestListings();

    const Deadline deadline{std::chrono::milliseconds{500}};
    PageJson shards = PageJson::array();
    for (unsigned shard = 0; shard < runtime_.shardCount(); ++shard) {
        const Result<std::vector<FiberSummary>> fibers = listings_[shard]->receive(deadline);
        shards.push_back({{"shard", shard},
                          {"stuck", !fibers && fibers.error() == std::errc::timed_out},
                          {"running", runningOrNull(runtime_, shard)},
                          {"runningGroup", runningGroupOrNull(runtime_, shard)},
                          {"runningActivity", runningActivityOrNull(runtime_, shard)},
                          {"count", runtime_.fiberCount(shard)},
                          {"fibers", fibers ? fibersAsJson(*fibers) : PageJson::array()}});
    }
    return serialize({{"shards", std::move(shards)}});
}

std::string replaceInvalidUtf8(const std::string& text) { return PageJson::parse(serialize(text)).get<std::string>(); }

} // namespace pinwheel::detail
