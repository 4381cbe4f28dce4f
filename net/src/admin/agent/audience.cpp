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

void AgentAudience::noteCheck(const Address& peer, Clock::time_point time) {
    constexpr std::size_t mostHosts = 256; // further ones are answered, but not waited for
    const std::string name = hostOf(peer);

    const std::lock_guard lock{mutex_};
    std::erase_if(hosts_, [&](const auto& host) { return time - host.second.lastCheck > longestInterval; });
    const auto found = hosts_.find(name);
    if (found != hosts_.end()) {
        Host& host = found->second;
        host.longestGap = std::max(time - host.lastCheck, host.longestGap * 19 / 20);
        host.lastCheck = time;
    } else if (hosts_.size() < mostHosts) {
        hosts_.emplace(name, Host{.firstCheck = time, .lastCheck = time});
    }
}

Duration AgentAudience::timeUntilAllHaveAsked(Clock::time_point time) const noexcept {
    const std::lock_guard lock{mutex_};
    Duration longest{};
    for (const auto& [name, host] : hosts_) {
        const Duration wait = host.timeToAskAgain();
        const bool isStillAsking = time - host.lastCheck < wait;
        if (isStillAsking) longest = std::max(longest, wait);
    }
    return longest;
}

Duration AgentAudience::Host::timeToAskAgain() const noexcept {
    const bool hasShownItsPace = lastCheck - firstCheck >= longestInterval;
    const Duration least = hasShownItsPace ? std::chrono::seconds{1} : longestInterval;
    return std::max(2 * longestGap, least);
}

} // namespace pinwheel::detail
