#include "admin/agent/audience.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// Each check comes from a new port.
std::string hostOf(const Address& peer) {
    const std::string text = peer.toString();
    return text.substr(0, text.rfind(':'));
}

} // namespace

void AgentAudience::noteCheck(const Address& peer, Clock::time_point time, bool wasToldToDrain) {
    constexpr std::size_t mostHosts = 256; // further ones are answered, but not waited for
    constexpr std::chrono::milliseconds timeToAct{100};
    const std::string name = hostOf(peer);

    const std::lock_guard lock{mutex_};
    std::erase_if(hosts_, [&](const auto& host) { return time - host.second.lastCheck > longestInterval; });
    const auto found = hosts_.find(name);
    if (found == hosts_.end()) {
        if (hosts_.size() < mostHosts) hosts_.emplace(name, Host{.lastCheck = time});
        return;
    }

    Host& host = found->second;
    if (!wasToldToDrain) {
        host.drainHeardBy = time + 2 * (time - host.lastCheck);
    } else if (!host.knowsOfDrain) {
        host.drainHeardBy = time + timeToAct;
    }
    host.lastCheck = time;
    host.knowsOfDrain = wasToldToDrain;
}

Clock::time_point AgentAudience::drainHeardBy() const noexcept {
    const std::lock_guard lock{mutex_};
    Clock::time_point latest = Clock::time_point::min();
    for (const auto& [name, host] : hosts_) latest = std::max(latest, host.drainHeardBy);
    return latest;
}

} // namespace pinwheel::detail
