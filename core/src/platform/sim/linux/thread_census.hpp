#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace pinwheel::detail::sim {

/// Finds threads that the user's code has started behind a simulation's back. A new thread inherits its creator's name,
/// so such a thread has the mark of a simulated one without being one.
class ThreadCensus : NonCopyable {
public:
    ThreadCensus() noexcept;
    ~ThreadCensus();

    /// The simulation has started a thread.
    void noteOwnThread() noexcept { ++expectedCount_; }

    /// Whether the process has gained other threads since the last call. It is one quick system call.
    [[nodiscard]] bool mayHaveForeignThread() noexcept;

    /// The name of the simulated thread that started a marked thread which is not among `own`.
    [[nodiscard]] std::optional<std::string> findCreatorOfForeignThread(std::span<const int> own) const;

private:
    [[nodiscard]] std::uint64_t countThreads() const noexcept;

    int taskDirectory_;
    std::uint64_t expectedCount_;
    const std::vector<int> threadsFromBefore_; ///< Earlier runs may have left marked ones behind.
};

} // namespace pinwheel::detail::sim
