#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/detail/platform/threads.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace pinwheel::detail {

/// One reactor's threads for one kind of blocking work, first come first served. Its calls are for that reactor's
/// thread.
class HelperPool : NonCopyable {
public:
    using Work = std::move_only_function<void()>;
    enum class Ticket : std::uint64_t {};

    HelperPool(const Config& config, const char* threadName) noexcept : config_{config}, threadName_{threadName} {}
    /// Drops the work that has not started, and waits for the threads that have not been abandoned.
    ~HelperPool();

    /// Throws `std::system_error` if there is no thread and none will start.
    Ticket submit(Work work);

    /// False if the work has started.
    [[nodiscard]] bool withdraw(Ticket ticket) noexcept;

    /// If any work is under way, lets the threads finish it by themselves. That work must own all that it uses.
    void abandonIfBusy() noexcept;

private:
    struct Queue;

    const Config& config_;
    const char* threadName_;
    std::vector<Thread> threads_;
    std::uint64_t lastTicket_ = 0;
    std::shared_ptr<Queue> queue_; ///< Shared with the threads. Null until the first work.
};

} // namespace pinwheel::detail
