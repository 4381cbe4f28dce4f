#include "pipeline.hpp"

namespace kv {

void Pipeline::add(unsigned shard, Operation operation, const Key& key, Words arguments) {
    if (lanes_[shard].steps.empty()) involved_.push_back(shard);
    lanes_[shard].steps.push_back({operation, key, arguments, protocol, commandStart_});
    order_.push_back({shard, local_.size()});
}

void Pipeline::addForKey(Operation operation, Words words) {
    if (order_.size() - commandStart_ == maxAtomicKeys) run();
    const Key key = Key::of(words[0]);
    add(pinwheel::shardOf(key.hash), operation, key, words.subspan(1));
    pacer_.step(key.name.size());
}

void Pipeline::addForAll(Operation operation) {
    for (unsigned shard = 0; shard < lanes_.size(); ++shard) add(shard, operation);
}

void Pipeline::pace() {
    if (isFull()) run();
    pacer_.step();
}

void Pipeline::Lane::run(Store& store) {
    for (const Step& step : steps) store.items().prefetchSlot(step.key.hash);
    for (const Step& step : steps) store.items().prefetchItem(step.key.hash);

    Pacer betweenCommands;
    std::size_t command = steps.front().command;
    std::size_t commandBytes = 0; // of keys and values, since the command last let others run
    for (Step& step : steps) {
        if (step.command != command || commandBytes > pieceBytes) {
            betweenCommands.step(std::exchange(commandBytes, 0));
            command = step.command;
        }
        const std::size_t start = text.size();
        step.operation({store, step.key, step.arguments, {text, step.protocol}, step.count});
        step.replyBytes = text.size() - start;
        commandBytes += step.key.name.size() + step.replyBytes;
        if (!step.arguments.empty()) commandBytes += step.arguments[0].size();
    }
}

void Pipeline::runLanes() {
    const auto runLane = [this](Store& store) { lanes_[pinwheel::thisShard()].run(store); };
    if (involved_.size() != 1) return stores_.invokeOn(involved_, runLane);
    if (involved_[0] != pinwheel::thisShard()) return stores_.invokeOn(involved_[0], runLane);
    runLane(stores_.local());
}

void Pipeline::merge() {
    std::size_t localStart = 0;
    for (const auto [shard, localEnd] : order_) {
        if (localEnd != localStart) local_.moveTo(replies_, localEnd - localStart);
        localStart = localEnd;
        if (shard == total) {
            Reply{replies_, protocol}.integer(std::exchange(sum_, 0));
            continue;
        }
        Lane& lane = lanes_[shard];
        const Step& step = lane.steps[lane.merged++];
        lane.text.moveTo(replies_, step.replyBytes);
        sum_ += step.count;
        pacer_.step(step.replyBytes);
    }
    pacer_.step(local_.size());
    local_.moveTo(replies_, local_.size());
}

void Pipeline::run() {
    if (!involved_.empty()) runLanes();
    merge();
    for (const unsigned shard : involved_) {
        lanes_[shard].steps.clear();
        lanes_[shard].merged = 0;
    }
    involved_.clear();
    order_.clear();
    commandStart_ = 0;
    if (replies_.size() > maxUnsentBytes) throw TooManyUnsentReplies{};
}

} // namespace kv
