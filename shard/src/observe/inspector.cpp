#include <pinwheel/shard/detail/observe/inspector.hpp>

#include "observe/utilization_json.hpp"
#include "runtime/runtime_parts.hpp"

#include <pinwheel/core/future.hpp>

namespace pinwheel::detail {
namespace {

/// On a shard's loop, which it must not hold for long.
Json listFibers() {
    constexpr std::size_t mostListed = 1000;
    Json fibers = Json::array();
    std::map<const Label*, std::string> names;
    for (const FiberControl& fiber : liveFibers()) {
        if (fibers.size() == mostListed) break;
        std::string& name = names[fiber.label];
        if (name.empty()) name = fiber.label->text();
        const bool waits = fiber.parked && fiber.waitingFor != nullptr;
        fibers.push_back({{"id", fiber.id},
                          {"name", name},
                          {"state", fiber.parked ? "waiting" : "runnable"},
                          {"waitingFor", waits ? Json(fiber.waitingFor) : Json()}});
    }
    return fibers;
}

Json runningOn(const LiveStats& liveStats) {
    const std::string running = liveStats.describeRunning();
    return running.empty() ? Json() : Json(running);
}

} // namespace

struct Inspector::Question {
    std::optional<Future<Json>> answer;
};

Inspector::Inspector(std::shared_ptr<RuntimeParts> parts)
    : parts_{std::move(parts)}, questions_(parts_->shardCount()) {}
Inspector::~Inspector() = default;

Utilization Inspector::utilization() const { return parts_->loadMonitor.utilization(); }

std::string Inspector::statsJson(const Utilization& window) const {
    Json json = windowAsJson(window);
    for (unsigned shard = 0; shard < parts_->shardCount(); ++shard)
        json["shards"][shard]["running"] = runningOn(*parts_->loadMonitor.liveStats(shard));
    return jsonText(json);
}

std::string Inspector::fibersJson() {
    const std::lock_guard lock{asking_};
    for (unsigned shard = 0; shard < parts_->shardCount(); ++shard) {
        std::optional<Future<Json>>& answer = questions_[shard].answer;
        if (answer && !answer->isReadable()) continue;
        Promise<Json> promise;
        answer = promise.future();
        if (const auto inbox = RuntimeDirectory::findInbox(parts_->serial(), shard)) {
            (void)inbox->post(Inbox::Accepts::WakeUps,
                              [asked = std::move(promise)]() mutable { asked.setValue(listFibers()); });
        }
    }

    const Deadline deadline{std::chrono::milliseconds{500}};
    Json shards = Json::array();
    for (unsigned shard = 0; shard < parts_->shardCount(); ++shard) {
        Result<Json> fibers = questions_[shard].answer->receive(deadline);
        const LiveStats& liveStats = *parts_->loadMonitor.liveStats(shard);
        shards.push_back({{"shard", shard},
                          {"stuck", !fibers && fibers.error() == std::errc::timed_out},
                          {"running", runningOn(liveStats)},
                          {"count", liveStats.liveFibers.get()},
                          {"fibers", fibers ? std::move(*fibers) : Json::array()}});
    }
    return jsonText({{"shards", std::move(shards)}});
}

} // namespace pinwheel::detail
