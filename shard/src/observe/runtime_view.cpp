#include <pinwheel/shard/detail/observe/runtime_view.hpp>

#include "runtime/runtime_parts.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <map>

namespace pinwheel::detail {
namespace {

/// Runs on a shard's loop, so it must not take long.
std::vector<FiberSummary> summarizeFibers(std::size_t limit) {
    std::vector<FiberSummary> summaries;
    std::map<const Label*, std::string> names; // many fibers share a label, and demangling one is slow
    for (const FiberControl& fiber : liveFibers()) {
        if (summaries.size() == limit) break;
        std::string& name = names[fiber.label];
        if (name.empty()) name = fiber.label->text();
        FiberSummary summary{
            .id = fiber.id, .name = name, .group = fiber.group, .activity = fiber.activity, .isWaiting = fiber.parked};
        if (fiber.parked && fiber.waitingFor != nullptr) summary.waitingFor = fiber.waitingFor;
        summaries.push_back(std::move(summary));
    }
    return summaries;
}

} // namespace

RuntimeView::RuntimeView(const Runtime& runtime) noexcept : parts_{partsOf(runtime)} {}

unsigned RuntimeView::shardCount() const noexcept { return parts_->shardCount(); }

Utilization RuntimeView::utilization() const { return parts_->loadMonitor.utilization(); }

LoadReading RuntimeView::load(unsigned shard) const noexcept { return parts_->loadMonitor.load(shard); }

std::vector<std::shared_ptr<const Metric>> RuntimeView::metrics() const { return parts_->metrics.all(); }

std::string RuntimeView::running(unsigned shard) const {
    return parts_->loadMonitor.liveStats(shard)->describeRunning();
}

std::optional<GroupId> RuntimeView::runningGroup(unsigned shard) const {
    return parts_->loadMonitor.liveStats(shard)->runningGroup();
}

std::optional<ActivityId> RuntimeView::runningActivity(unsigned shard) const noexcept {
    return parts_->loadMonitor.liveStats(shard)->busyWith();
}

std::uint64_t RuntimeView::fiberCount(unsigned shard) const noexcept {
    return parts_->loadMonitor.liveStats(shard)->liveFibers.get();
}

Future<std::vector<FiberSummary>> RuntimeView::listFibers(unsigned shard, std::size_t limit) const {
    Promise<std::vector<FiberSummary>> promise;
    Future<std::vector<FiberSummary>> future = promise.future();
    auto answer = [promise = std::move(promise), limit]() mutable { promise.setValue(summarizeFibers(limit)); };
    // A refusal destroys the promise, so the future reports it.
    (void)parts_->inboxes.inbox(shard)->post(Inbox::Accepts::WakeUps, std::move(answer));
    return future;
}

} // namespace pinwheel::detail
