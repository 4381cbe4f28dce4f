#pragma once

#include "connection.hpp"
#include "schedule.hpp"
#include "tally.hpp"

#include <pinwheel/core/event.hpp>
#include <pinwheel/core/scope.hpp>

#include <vector>

namespace pinwheel::cli::sweep {

/// One shard's share of the load, for a `Sharded`. Its calls wait.
///
/// The loop is open: the schedule alone says when a request is due. Each connection has a fiber, which claims the next
/// request as soon as it is free and sends it when it is due. So the connections take turns, and while none is free the
/// backlog is only a number that lags behind the clock.
class Generator {
public:
    /// Takes this shard's share of `connections`. `target` must outlive it.
    Generator(const Target& target, unsigned connections);

    /// Sends one request on this shard's connection of that index, outside any step.
    [[nodiscard]] Result<Answer> probe(std::size_t index) const { return connections_.at(index).exchange(); }

    /// Offers load until `finish`.
    void start(const Schedule& schedule);
    /// Returns when every request of the window has ended or been given up, and no other is out. Call it once the
    /// window has ended.
    [[nodiscard]] Tally finish();

private:
    void sendWhenDue(const Connection& connection);
    [[nodiscard]] Clock::time_point claimNextRequest() noexcept;
    void send(const Connection& connection, Clock::time_point due, Clock::time_point freeSince);
    void giveUp(Clock::time_point due);
    void countError(const Result<Answer>& answer);

    std::vector<Connection> connections_;
    Schedule schedule_;
    std::int64_t nextNumber_ = 0;
    Tally tally_;
    Event finishing_;
    Scope senders_; ///< Last, since its fibers use all the rest.
};

} // namespace pinwheel::cli::sweep
