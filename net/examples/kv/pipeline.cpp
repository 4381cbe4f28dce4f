#include "pipeline.hpp"

#include <mutex>
#include <shared_mutex>

namespace kv {

void Pipeline::add(unsigned shard, Operation operation, const Key& key, Words arguments) {
    Lane& lane = lanes_[shard];
    if (lane.steps.empty()) involved_.push_back(shard);
    const bool continuesCommand = !lane.steps.empty() && lane.steps.back().command == commandStart_;
    if (continuesCommand && lane.access == Access::Shared) lane.access = Access::Exclusive;
    lane.steps.push_back({operation, key, arguments, protocol, commandStart_});
    order_.push_back({shard, local_.size()});
}

void Pipeline::addForKey(Operation operation, Words words) {
    if (order_.size() - commandStart_ == keysPerRound) run();
    const Key key = Key::of(words[0]);
    add(pinwheel::shardOf(key.hash), operation, key, words.subspan(1));
    pacer_.step(key.name.size());
}

void Pipeline::addForKeys(Operation operation, Words words, std::size_t wordsPerKey) {
    const auto addEach = [&] {
        for (std::size_t i = 0; i < words.size(); i += wordsPerKey) addForKey(operation, words.subspan(i, wordsPerKey));
    };
    const bool takesSeveralRounds = words.size() / wordsPerKey > keysPerRound;
    const std::optional<unsigned> owner = takesSeveralRounds ? soleOwnerOf(words, wordsPerKey) : std::nullopt;
    if (!owner) return addEach();

    run(); // first, so that no other store is waited for while this one is held
    const pinwheel::Fiber<void> holder = holdStore(*owner);
    lanes_[*owner].access = Access::HeldAlready;
    addEach();
    run();
    lanes_[*owner].access = Access::Shared;
}

std::optional<unsigned> Pipeline::soleOwnerOf(Words words, std::size_t wordsPerKey) {
    if (lanes_.size() == 1) return 0;
    const unsigned owner = pinwheel::shardOf(Key::of(words[0]).hash);
    for (std::size_t i = wordsPerKey; i < words.size(); i += wordsPerKey) {
        const Key key = Key::of(words[i]);
        if (pinwheel::shardOf(key.hash) != owner) return std::nullopt;
        pacer_.step(key.name.size());
    }
    return owner;
}

pinwheel::Fiber<void> Pipeline::holdStore(unsigned shard) const {
    pinwheel::Promise<void> promise;
    pinwheel::Future<void> isHeld = promise.future();
    pinwheel::Fiber<void> holder = pinwheel::spawn([this, shard, held = std::move(promise)]() mutable {
        stores_.invokeOn(shard, [&](Store& store) {
            const std::lock_guard lock{store.access()};
            held.setValue();
            pinwheel::sleepUntil({});
        });
    });
    if (!isHeld.receive()) holder.join(); // which throws the reason
    return holder;
}

void Pipeline::addForAll(Operation operation) {
    for (unsigned shard = 0; shard < lanes_.size(); ++shard) add(shard, operation);
}

void Pipeline::pace() {
    if (isFull()) run();
    pacer_.step();
}

void Pipeline::Lane::run(Store& store) {
    std::shared_lock shared{store.access(), std::defer_lock};
    std::unique_lock exclusive{store.access(), std::defer_lock};
    if (access == Access::Shared) shared.lock();
    if (access == Access::Exclusive) exclusive.lock();
    runSteps(store);
}

void Pipeline::Lane::runSteps(Store& store) {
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
        Lane& lane = lanes_[shard];
        lane.steps.clear();
        lane.merged = 0;
        if (lane.access == Access::Exclusive) lane.access = Access::Shared;
    }
    involved_.clear();
    order_.clear();
    commandStart_ = 0;
    if (replies_.size() > maxUnsentBytes) throw TooManyUnsentReplies{};
}

} // namespace kv
