#pragma once

#include "commands/operations.hpp"
#include "pacer.hpp"

#include <pinwheel/shard.hpp>

#include <optional>
#include <stdexcept>
#include <vector>

namespace kv {

inline constexpr std::size_t maxUnsentBytes = std::size_t{256} << 20U;
/// A command with no more keys than this is never split between two rounds.
inline constexpr std::size_t keysPerRound = 1024;

struct TooManyUnsentReplies : std::runtime_error {
    TooManyUnsentReplies() : runtime_error{"over 256 MiB of replies are unsent"} {}
};

/// The commands that one client has sent together. They run in rounds of bounded size. In a round each shard gets its
/// part in one message, and the replies are then put back in order.
///
/// A call that may wait may also run a round, and throws what `run` does. The client's fiber only.
class Pipeline {
public:
    Pipeline(const pinwheel::Sharded<Store>& stores, Output& replies)
        : stores_{stores}, replies_{replies}, lanes_(pinwheel::shardCount()) {}

    /// For what is added from here on.
    Protocol protocol = Protocol::Resp2;

    /// For text that needs no shard. It comes after all that was added before. Never waits.
    [[nodiscard]] Reply reply() noexcept { return {local_, protocol}; }
    /// On the shard that owns the first word. The words must last until the pipeline has run. May wait.
    void addForKey(Operation operation, Words words);
    /// As `addForKey`, for each run of `wordsPerKey` words. It is atomic if one shard owns all the keys. May wait.
    void addForKeys(Operation operation, Words words, std::size_t wordsPerKey);
    /// On every shard. Never waits.
    void addForAll(Operation operation);
    /// Replies with the sum of the operations' counts since the last total. Never waits.
    void addTotal() { order_.push_back({total, local_.size()}); }
    /// Call it between the parts of a reply that a client can make long. May wait.
    void pace();

    /// Says that what is added next belongs to another command. Never waits.
    void beginCommand() noexcept { commandStart_ = order_.size(); }
    /// Whether to run it before another command is added. Never waits.
    [[nodiscard]] bool isFull() const noexcept { return order_.size() >= keysPerRound || local_.size() >= pieceBytes; }

    /// Runs all that was added, and appends the replies. Throws `TooManyUnsentReplies` past `maxUnsentBytes`. After any
    /// exception some operations may have run, and the pipeline can only be destroyed. Waits.
    void run();

private:
    struct Step {
        Operation operation;
        Key key;
        Words arguments;
        Protocol protocol;
        std::size_t command; ///< The same for the steps of one command.
        std::size_t replyBytes = 0;
        std::int64_t count = 0;
    };
    /// How a lane takes its store's lock.
    enum class Access : std::uint8_t { Shared, Exclusive, HeldAlready };
    /// One shard's part. That shard alone touches it, while the client's fiber waits.
    struct alignas(64) Lane {
        std::vector<Step> steps;
        Output text;
        std::size_t merged = 0;
        Access access = Access::Shared;

        void run(Store& store);
        void runSteps(Store& store);
    };
    struct Turn {
        unsigned shard;
        std::size_t localEnd; ///< The local text up to here comes first.
    };
    static constexpr unsigned total = ~0U;

    void add(unsigned shard, Operation operation, const Key& key = {}, Words arguments = {});
    [[nodiscard]] std::optional<unsigned> soleOwnerOf(Words words, std::size_t wordsPerKey);
    /// The fiber holds that shard's store alone, until it is destroyed. Waits.
    [[nodiscard]] pinwheel::Fiber<void> holdStore(unsigned shard) const;
    void runLanes();
    void merge();

    const pinwheel::Sharded<Store>& stores_;
    Output& replies_;
    std::vector<Lane> lanes_;
    std::vector<unsigned> involved_;
    std::vector<Turn> order_;
    std::size_t commandStart_ = 0; ///< In `order_`.
    Output local_;
    std::int64_t sum_ = 0; ///< Towards the next total, which may come in a later round.
    Pacer pacer_;
};

} // namespace kv
