#pragma once

#include "operations.hpp"

#include <pinwheel/shard.hpp>

namespace kv {

/// The commands that one client has sent together. Each shard gets its part of them in one message, and the replies
/// are then put back in order.
class Pipeline {
public:
    explicit Pipeline(const pinwheel::Sharded<Store>& stores) : stores_{stores}, lanes_(pinwheel::shardCount()) {}

    bool resp3 = false;

    /// For text that needs no shard. It comes after all that was added before.
    [[nodiscard]] Reply reply() { return {local_, resp3}; }
    /// On the shard that owns the first word.
    void addForKey(Operation operation, Words words);
    void addForAll(Operation operation);
    /// Replies with the sum of the operations' counts since the last total.
    void addTotal() { order_.push_back({total, local_.size()}); }

    /// Runs it all, and appends the replies. False if they pass `maxUnsentBytes`. Waits.
    [[nodiscard]] bool run(std::string& replies);

private:
    struct Step {
        Operation operation;
        Words words;
        std::size_t hash;
        bool resp3;
        std::size_t end = 0; ///< Of its reply, in the lane's text.
        std::int64_t count = 0;
    };
    /// One shard's part. That shard alone touches it, while the client's fiber waits.
    struct alignas(64) Lane {
        std::vector<Step> steps;
        std::string text;
        std::size_t merged = 0;

        [[nodiscard]] bool run(Store& store, std::atomic<std::size_t>& replyBytes);
    };
    struct Turn {
        unsigned shard;
        std::size_t localEnd; ///< The local text up to here comes first.
    };
    static constexpr unsigned total = ~0U;

    void add(unsigned shard, Operation operation, Words words = {}, std::size_t hash = 0);
    [[nodiscard]] bool runLanes();
    void merge(std::string& replies);

    const pinwheel::Sharded<Store>& stores_;
    std::vector<Lane> lanes_;
    std::vector<unsigned> involved_;
    std::vector<Turn> order_;
    std::string local_;
};

/// Empties a buffer, and gives its memory back if that is much.
template <typename Buffer>
void recycle(Buffer& buffer) {
    buffer.clear();
    if (buffer.capacity() * sizeof(buffer[0]) > std::size_t{256} * 1024) buffer.shrink_to_fit();
}

} // namespace kv
