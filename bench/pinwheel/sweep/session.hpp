#pragma once

#include "generator.hpp"
#include "server_stats.hpp"

#include <pinwheel/shard/sharded.hpp>

#include <stdexcept>

namespace pinwheel::cli::sweep {

struct SessionOptions {
    unsigned connections = 0; ///< Over all the generator's shards; at least one for each.
    Duration stepLength{};
    Duration p99Limit{};
};

/// A step, and the server's figures for the same time in the shape of /stats.
struct MeasuredStep {
    Step step;
    Json window;
};

/// The URL and the admin endpoint are of different servers, so no figure of the sweep is of any use.
struct WrongServer : std::runtime_error {
    WrongServer(const ServerStats& server, const Target& target);
};

/// Holds the connections to one server, and runs one step after another on them. Its calls wait; fibers of the
/// generator's runtime only.
class Session {
public:
    /// Opens the connections. Throws, naming the cause, unless the URL gives a good answer, and evidently from the
    /// server that `server` watches. `target` and `server` must outlive it.
    Session(const Target& target, const ServerStats& server, const SessionOptions& options);

    /// The status and the latency of the first request.
    [[nodiscard]] int firstStatus() const noexcept { return firstStatus_; }
    [[nodiscard]] Duration firstLatency() const noexcept { return firstLatency_; }

    /// Offers `rate` requests a second. Nothing of an earlier step is left at the server when it begins. Throws
    /// `WrongServer`, or another `std::runtime_error` if the server does not let the sweep go on.
    [[nodiscard]] MeasuredStep run(unsigned rate);

private:
    /// Over the steps so far.
    struct Counts {
        Duration length{};
        std::uint64_t served = 0;   ///< By the generator's count.
        std::uint64_t answered = 0; ///< By the server's.
    };

    [[nodiscard]] Result<Answer> probe(unsigned connection) const;
    void sendFirstRequest();
    void openConnections() const;
    void requireSameServer(unsigned openConnections) const;
    void compareCounts(const Step& step, const Json& window);
    [[nodiscard]] Schedule scheduleFor(unsigned rate) const;

    const Target& target_;
    const ServerStats& server_;
    SessionOptions options_;
    Sharded<Generator> generators_;
    int firstStatus_ = 0;
    Duration firstLatency_{};
    bool hasBacklog_ = false;
    Counts counts_;
};

} // namespace pinwheel::cli::sweep
