#pragma once

#include <pinwheel/core/time.hpp>
#include <pinwheel/net/address.hpp>

#include <map>
#include <mutex>
#include <string>

namespace pinwheel::detail {

/// A server that closed its listener before its load balancers knew would refuse their clients. This keeps track of the
/// hosts that ask the agent, and so of how long to wait for them. Any thread.
class AgentAudience {
public:
    /// A host that asks less often is not waited for.
    static constexpr std::chrono::seconds longestInterval{5};

    void noteCheck(const Address& peer, Clock::time_point time, bool wasToldToDrain);

    /// When the last host will have stopped sending clients, or will have missed its check.
    [[nodiscard]] Clock::time_point drainHeardBy() const noexcept;

private:
    struct Host {
        Clock::time_point lastCheck;
        Clock::time_point drainHeardBy = Clock::time_point::min();
        bool knowsOfDrain = false;
    };

    mutable std::mutex mutex_;
    std::map<std::string, Host> hosts_;
};

} // namespace pinwheel::detail
