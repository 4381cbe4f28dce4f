#include "upstreams.hpp"

#include "text.hpp"

#include <pinwheel/net/http_client.hpp>

#include <algorithm>
#include <stdexcept>

namespace proxy {
namespace {

constexpr std::chrono::seconds restTime{2};

} // namespace

std::string parseUpstream(std::string_view text) {
    text = withoutBlanks(text);
    const auto refuse = [text](const std::string& problem) {
        throw std::invalid_argument{'"' + std::string{text} + "\": " + problem};
    };

    std::string url{text};
    if (!url.contains("://")) url.insert(0, "http://");
    const pinwheel::Result<void> checked = pinwheel::HttpClient::checkUrl(url);
    if (!checked) refuse(checked.error().message());
    if (url.contains('?') || url.contains('#')) refuse("an upstream cannot have a query or a fragment");
    if (url.ends_with('/')) url.pop_back();
    return url;
}

void Upstream::noteAttempt() {
    if (isDown_) restsUntil_ = pinwheel::now() + restTime;
}

void Upstream::noteUnreachable(std::error_code cause) {
    if (!isDown_) pinwheel::logMessage(pinwheel::LogLevel::Warning, url_ + " cannot be reached: " + cause.message());
    isDown_ = true;
    restsUntil_ = pinwheel::now() + restTime;
}

std::vector<Upstream*> Upstreams::nextOrder() {
    std::vector<Upstream*> order;
    order.reserve(all_.size());
    std::vector<Upstream*> resting;
    for (Upstream& upstream : all_) {
        if (upstream.isResting()) {
            resting.push_back(&upstream);
        } else {
            order.push_back(&upstream);
        }
    }
    // Only those that are up take turns, or the one after a resting one would get two.
    if (!order.empty()) std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(turn_ % order.size()));
    ++turn_;
    order.insert(order.end(), resting.begin(), resting.end());
    return order;
}

} // namespace proxy
