#include "pipeline.hpp"

#include <mutex>
#include <shared_mutex>

namespace kv {

void Pipeline::add(unsigned shard, Operation operation, const Key& key, Words arguments) {
    Batch& batch = batches_[shard];
    if (batch.steps.empty()) shardsWithSteps_.push_back(shard);
    // A command may yield between two of its keys, so a command with several keys here locks other clients out.
    const bool continuesCommand = !batch.steps.empty() && batch.steps.back().command == commandStart_;
    if (continuesCommand && batch.access == Access::Shared) batch.access = Access::Exclusive;
    batch.steps.push_back({operation, key, arguments, protocol, commandStart_, activity_.command()});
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
    if (!owner) {
        addEach();
        return;
    }

    // Two clients that each held a store and waited for the other's would deadlock, so earlier commands run first.
    run();
    const pinwheel::Fiber<void> holder = holdStore(*owner);
    batches_[*owner].access = Access::HeldAlready;
    addEach();
    run();
    batches_[*owner].access = Access::Shared;
}

std::optional<unsigned> Pipeline::soleOwnerOf(Words words, std::size_t wordsPerKey) {
    if (batches_.size() == 1) return 0;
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
            pinwheel::sleepUntil({}); // until the holder is destroyed, which cancels this call
        });
    });
    const pinwheel::Result<void> locked = isHeld.receive();
    if (!locked) holder.join(); // the promise is broken only if the holder has failed, and joining throws its exception
    return holder;
}

void Pipeline::addForAll(Operation operation) {
    for (unsigned shard = 0; shard < batches_.size(); ++shard) add(shard, operation);
}

void Pipeline::pace() {
    if (isFull()) run();
    pacer_.step();
}

void Pipeline::Batch::run(Store& store) {
    std::shared_lock shared{store.access(), std::defer_lock};
    std::unique_lock exclusive{store.access(), std::defer_lock};
    if (access == Access::Shared) shared.lock();
    if (access == Access::Exclusive) exclusive.lock();
    runSteps(store);
}

void Pipeline::Batch::runSteps(Store& store) {
    CommandActivity activity;
    activity.set(steps.front().definition);
    for (const Step& step : steps) store.items().prefetchSlot(step.key.hash);
    for (const Step& step : steps) store.items().prefetchItem(step.key.hash);

    Pacer betweenCommands;
    std::size_t command = steps.front().command;
    std::size_t commandBytes = 0; // of keys and values, since the command last let others run
    for (Step& step : steps) {
        if (step.command != command || commandBytes > pieceBytes) {
            betweenCommands.step(commandBytes);
            commandBytes = 0;
            command = step.command;
            activity.set(step.definition);
        }
        const std::size_t start = text.size();
        step.operation({store, step.key, step.arguments, {text, step.protocol}, step.count});
        step.replyBytes = text.size() - start;
        commandBytes += step.key.name.size() + step.replyBytes;
        if (!step.arguments.empty()) commandBytes += step.arguments[0].size();
    }
}

void Pipeline::runBatches() {
    const auto runBatch = [this](Store& store) { batches_[pinwheel::thisShard()].run(store); };
    if (shardsWithSteps_.size() != 1) {
        stores_.invokeOn(shardsWithSteps_, runBatch);
    } else if (shardsWithSteps_[0] != pinwheel::thisShard()) {
        stores_.invokeOn(shardsWithSteps_[0], runBatch);
    } else {
        runBatch(stores_.local());
    }
}

void Pipeline::merge() {
    std::size_t localStart = 0;
    for (const auto [shard, localEnd] : order_) {
        if (localEnd != localStart) local_.moveTo(replies_, localEnd - localStart);
        localStart = localEnd;
        if (shard == totalMarker) {
            Reply{replies_, protocol}.integer(sum_);
            sum_ = 0;
            continue;
        }
        Batch& batch = batches_[shard];
        const Step& step = batch.steps[batch.merged];
        ++batch.merged;
        batch.text.moveTo(replies_, step.replyBytes);
        sum_ += step.count;
        pacer_.step(step.replyBytes);
    }
    pacer_.step(local_.size());
    local_.moveTo(replies_, local_.size());
}

void Pipeline::run() {
    if (!shardsWithSteps_.empty()) runBatches();
    merge();
    for (const unsigned shard : shardsWithSteps_) {
        Batch& batch = batches_[shard];
        batch.steps.clear();
        batch.merged = 0;
        if (batch.access == Access::Exclusive) batch.access = Access::Shared;
    }
    shardsWithSteps_.clear();
    order_.clear();
    commandStart_ = 0;
    if (replies_.size() > maxUnsentBytes) throw TooManyUnsentReplies{};
}

} // namespace kv
