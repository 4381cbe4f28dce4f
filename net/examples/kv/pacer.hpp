#pragma once

#include <pinwheel/core.hpp>

#include <cstddef>

namespace kv {

/// The most that is copied, read or written with no chance for other fibers to run.
inline constexpr std::size_t pieceBytes = std::size_t{512} << 10U;

/// A loop whose length a client chooses would hold up the shard's other clients, so each such loop has a Pacer, which
/// yields when the fiber's time is used up. Reading the clock in every round would be slow, so a Pacer counts the work
/// done, and reads the clock only once enough has added up.
class Pacer {
public:
    /// To be called once a round, with the bytes that the round has handled. May wait; fibers only.
    void step(std::size_t bytes = 0) {
        work_ += workPerStep + bytes;
        if (work_ < workPerCheck) return;
        work_ = 0;
        pinwheel::maybeYield();
    }

private:
    static constexpr std::size_t workPerStep = 256;
    static constexpr std::size_t workPerCheck = 32 * workPerStep;

    std::size_t work_ = 0;
};

} // namespace kv
