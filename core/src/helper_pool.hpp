#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/list.hpp>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace pinwheel::detail {

/// One reactor's threads for blocking work, first come first served. Its calls are for that reactor's thread.
class HelperPool : Pinned {
public:
    using Work = std::move_only_function<void()>;
    enum class Ticket : std::uint64_t {};

    explicit HelperPool(const Config& config) noexcept : config_{config} {}
    ~HelperPool() { close(); }

    /// Throws `std::system_error` if there is no thread and none will start.
    Ticket submit(Work work);

    /// False if the work has started.
    [[nodiscard]] bool withdraw(Ticket ticket) noexcept;

    /// Drops the work that has not started, and waits for the rest.
    void close() noexcept;

private:
    void serve() noexcept;

    const Config& config_;
    std::vector<std::thread> threads_;
    std::uint64_t lastTicket_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<Ticket, Work> queue_;
    std::size_t working_ = 0;
    bool closing_ = false;
};

} // namespace pinwheel::detail
