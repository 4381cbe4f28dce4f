#pragma once

#include "commands/command_activity.hpp"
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

/// A message between shards costs more than a command does, so the commands that a client has sent together travel
/// together. They run in rounds of bounded size. In a round each shard gets its batch in one message, and the replies
/// are then put back in the order of the commands.
///
/// Any call that may wait may also run a round, and so may throw what `run` throws. The client's fiber only.
class Pipeline {
public:
    Pipeline(const pinwheel::Sharded<Store>& stores, Output& replies)
        : stores_{stores}, replies_{replies}, batches_(pinwheel::shardCount()) {}

    /// The protocol of the replies to all that is added from here on.
    Protocol protocol = Protocol::Resp2;

    /// Writes a reply that needs no shard. The client gets it after the replies to all that was added before. Never
    /// waits.
    [[nodiscard]] Reply reply() noexcept { return {local_, protocol}; }
    /// Adds an operation for the shard that owns the first word, which is the key. The words must last until the
    /// pipeline has run. May wait.
    void addForKey(Operation operation, Words words);
    /// As `addForKey`, for each run of `wordsPerKey` words. The runs are atomic together if one shard owns all the
    /// keys. May wait.
    void addForKeys(Operation operation, Words words, std::size_t wordsPerKey);
    /// Adds an operation for every shard. Never waits.
    void addForAll(Operation operation);
    /// Replies with the sum of the operations' counts since the last total. Never waits.
    void addTotal() { order_.push_back({totalMarker, local_.size()}); }
    /// Runs a round if one is due, and lets other fibers run. For between the parts of a reply that can be long. May
    /// wait.
    void pace();

    /// Says that what is added next belongs to another command, for which the time counts from now on. It is null for
    /// one that is unknown or refused. Never waits.
    void beginCommand(const Command* command) {
        commandStart_ = order_.size();
        activity_.set(command);
    }
    /// The time no longer counts for the latest command. Never waits.
    void endCommand() { activity_.set(nullptr); }
    /// Whether to call `run` before another command is added. Never waits.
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
        const Command* definition;
        std::size_t replyBytes = 0;
        std::int64_t count = 0;
    };
    /// How a batch takes its store's lock.
    enum class Access : std::uint8_t { Shared, Exclusive, HeldAlready };
    /// One shard's part of a round. While the round runs, the client's fiber waits, so only that shard touches the
    /// batch.
    struct alignas(64) Batch {
        std::vector<Step> steps;
        Output text;
        std::size_t merged = 0; ///< How many steps have had their replies moved to the client's.
        Access access = Access::Shared;

        void run(Store& store);
        void runSteps(Store& store);
    };
    /// Says whose reply comes next.
    struct ReplyOrigin {
        unsigned shard;       ///< Or `totalMarker`, for the reply of `addTotal`.
        std::size_t localEnd; ///< The text of `local_` up to this offset goes before the reply.
    };
    static constexpr unsigned totalMarker = ~0U;

    void add(unsigned shard, Operation operation, const Key& key = {}, Words arguments = {});
    [[nodiscard]] std::optional<unsigned> soleOwnerOf(Words words, std::size_t wordsPerKey);
    /// Gives a fiber that holds the exclusive lock of that shard's store, until the fiber is destroyed. Waits.
    [[nodiscard]] pinwheel::Fiber<void> holdStore(unsigned shard) const;
    void runBatches();
    void merge();

    const pinwheel::Sharded<Store>& stores_;
    Output& replies_;
    std::vector<Batch> batches_;
    std::vector<unsigned> shardsWithSteps_;
    std::vector<ReplyOrigin> order_;
    std::size_t commandStart_ = 0; ///< The index in `order_` at which the latest command begins.
    Output local_;                 ///< The replies that needed no shard.
    std::int64_t sum_ = 0;         ///< The counts since the last total. The next total may come in a later round.
    Pacer pacer_;
    CommandActivity activity_;
};

} // namespace kv
