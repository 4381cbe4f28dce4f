#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

namespace pinwheel::detail::sim {

struct ForeignThread {
    std::string creator; ///< The simulated thread that started it. Empty if it is known only by what it has done.
};

/// Finds threads that the user's code has started behind a simulation's back. A new thread inherits its creator's name,
/// so such a thread has the mark of a simulated one without being one. Any other real thread shows itself if it tries
/// to wake a simulated reactor.
class ThreadCensus : NonCopyable {
public:
    ThreadCensus();
    ~ThreadCensus();

    /// The simulation has started a thread.
    void noteOwnThread() noexcept { ++expectedCount_; }
    /// A thread that has been joined may be listed for a moment longer.
    void noteEnded(int id) { accountedFor_.insert(id); }

    /// Whether the process has gained other threads since the last call. It is one quick system call.
    [[nodiscard]] bool mayHaveForeignThread() noexcept;

    /// `own` has the simulation's threads that have not been noted as ended.
    [[nodiscard]] std::optional<ForeignThread> findForeignThread(std::span<const int> own) const;

private:
    [[nodiscard]] std::uint64_t countThreads() const noexcept;

    int taskDirectory_;
    std::uint64_t expectedCount_;
    std::set<int> accountedFor_; ///< Those from before the run too, since earlier runs may have left marked ones.
    const std::uint64_t strayWakeUpsBefore_;
};

} // namespace pinwheel::detail::sim
