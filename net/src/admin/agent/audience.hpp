#pragma once

#include <pinwheel/core/time.hpp>
#include <pinwheel/net/address.hpp>

#include <map>
#include <mutex>
#include <string>

namespace pinwheel::detail {

/// A server that closed its listener before its load balancers knew would refuse their clients. This keeps track of the
/// hosts that ask the agent, and so of how long to wait for them. Any thread.
///
/// Several checkers on one host look like one that asks more often, and that one has heard says nothing of the others.
/// So the wait goes by time alone, with a margin.
class AgentAudience {
public:
    /// A host that asks less often is not waited for.
    static constexpr std::chrono::seconds longestInterval{5};

    void noteCheck(const Address& peer, Clock::time_point time);

    /// How long from `time` until all that still ask will have asked again. Zero if none does.
    [[nodiscard]] Duration timeUntilAllHaveAsked(Clock::time_point time) const noexcept;

private:
    struct Host {
        /// A new host may not have shown its longest gap yet, so it gets the longest interval.
        [[nodiscard]] Duration timeToAskAgain() const noexcept;

        Clock::time_point firstCheck;
        Clock::time_point lastCheck;
        Duration longestGap{}; ///< Between its recent checks. Zero until its second.
    };

    mutable std::mutex mutex_;
    std::map<std::string, Host> hosts_;
};

} // namespace pinwheel::detail
