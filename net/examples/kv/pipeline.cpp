#include "pipeline.hpp"

namespace kv {

void Pipeline::add(unsigned shard, Operation operation, Words words, std::size_t hash) {
    if (lanes_[shard].steps.empty()) involved_.push_back(shard);
    lanes_[shard].steps.push_back({operation, words, hash, resp3});
    order_.push_back({shard, local_.size()});
}

void Pipeline::addForKey(Operation operation, Words words) {
    const std::size_t hash = hashOf(words[0]);
    add(pinwheel::shardOf(hash), operation, words, hash);
}

void Pipeline::addForAll(Operation operation) {
    for (unsigned shard = 0; shard < lanes_.size(); ++shard) add(shard, operation);
}

bool Pipeline::Lane::run(Store& store, std::atomic<std::size_t>& replyBytes) {
    for (const Step& step : steps) store.items().prefetchSlot(step.hash);
    for (const Step& step : steps) store.items().prefetchItem(step.hash);
    for (std::size_t counted = 0; Step & step : steps) {
        step.count = step.operation(store, step.words, {text, step.resp3});
        step.end = text.size();
        if (step.end - counted < 65536) continue; // the shards share the count, so they seldom touch it
        replyBytes += step.end - std::exchange(counted, step.end);
        if (replyBytes > maxUnsentBytes) return false;
    }
    return true;
}

bool Pipeline::runLanes() {
    std::atomic<std::size_t> replyBytes = 0;
    const auto runLane = [&](Store& store) { return lanes_[pinwheel::thisShard()].run(store, replyBytes); };
    if (involved_.size() == 1 && involved_[0] == pinwheel::thisShard()) return runLane(stores_.local());
    return std::ranges::all_of(stores_.invokeOn(involved_, runLane), std::identity{});
}

void Pipeline::merge(std::string& replies) {
    std::size_t localStart = 0;
    std::int64_t sum = 0;
    for (const auto [shard, localEnd] : order_) {
        if (localEnd != localStart) replies.append(local_, localStart, localEnd - localStart);
        localStart = localEnd;
        if (shard == total) {
            Reply{replies}.integer(std::exchange(sum, 0));
            continue;
        }
        Lane& lane = lanes_[shard];
        const std::size_t start = lane.merged != 0 ? lane.steps[lane.merged - 1].end : 0;
        const Step& step = lane.steps[lane.merged++];
        replies.append(lane.text, start, step.end - start);
        sum += step.count;
    }
    replies.append(local_, localStart);
}

bool Pipeline::run(std::string& replies) {
    if (!runLanes()) return false;
    merge(replies);
    for (const unsigned shard : involved_) {
        recycle(lanes_[shard].steps);
        recycle(lanes_[shard].text);
        lanes_[shard].merged = 0;
    }
    involved_.clear();
    recycle(order_);
    recycle(local_);
    return true;
}

} // namespace kv
