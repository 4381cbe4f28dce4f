#pragma once

#include "messaging/outbox.hpp"
#include "messaging/quiescence.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

/// A stopping shard with nothing left to run must not exit yet, since another shard's clean-up may still call it. This
/// class is one shard's part in the runtime's Quiescence: it keeps the shard counted as active or quiet, by the rules
/// given there, and says when the shard may exit. Its shard's thread only.
class StopDetector : NonCopyable {
public:
    explicit StopDetector(Quiescence& quiescence) noexcept : quiescence_{quiescence} {}

    /// Before the shard takes or sends a message. False if the whole runtime has gone quiet, which is final.
    [[nodiscard]] bool ensureActive() noexcept {
        if (!isQuiet_) return true;
        isQuiet_ = !quiescence_.becomeActive();
        return !isQuiet_;
    }

    /// For a stopping reactor with nothing left to run, after a flush. Counts the shard as quiet once all that `outbox`
    /// sent has been taken, and says whether every shard is quiet.
    [[nodiscard]] bool everyShardIsQuiet(Outbox& outbox) noexcept {
        waitsForOthers_ = true;
        if (!isQuiet_) {
            if (!outbox.allTaken()) return false;
            isQuiet_ = true;
            quiescence_.becomeQuiet();
        }
        return quiescence_.reached();
    }

    /// The last look before a sleep: whether `everyShardIsQuiet` would get further than it did on this turn.
    [[nodiscard]] bool stopCanAdvance(Outbox& outbox) noexcept {
        if (!waitsForOthers_) return false;
        waitsForOthers_ = false;
        return isQuiet_ ? quiescence_.reached() : outbox.allTaken();
    }

private:
    bool isQuiet_ = false;
    bool waitsForOthers_ = false; ///< The reactor would exit on this turn, but for the other shards.
    Quiescence& quiescence_;
};

} // namespace pinwheel::detail
