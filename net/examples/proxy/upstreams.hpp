#pragma once

#include <pinwheel/core.hpp>

#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace proxy {

/// Reads "http://host:port", perhaps with a path, or just "host:port". Gives it with a scheme, and with no last slash.
/// Throws `std::invalid_argument`.
[[nodiscard]] std::string parseUpstream(std::string_view text);

/// One server behind the proxy. If it cannot be reached it rests for a while, so that not every request waits to find
/// that out.
class Upstream {
public:
    explicit Upstream(std::string url) : url_{std::move(url)} {}

    [[nodiscard]] const std::string& url() const { return url_; }
    [[nodiscard]] bool isResting() const { return isDown_ && pinwheel::now() < restsUntil_; }

    /// When a request sets out for it. That request finds out whether it is up again, and the others stay away.
    void noteAttempt();
    void noteReachable() { isDown_ = false; }
    void noteUnreachable(std::error_code cause);

private:
    std::string url_;
    bool isDown_ = false;
    pinwheel::Clock::time_point restsUntil_;
};

/// Gives requests to the upstreams in turn. Each shard has a copy, and so learns for itself which are down.
class Upstreams {
public:
    explicit Upstreams(const std::vector<std::string>& urls) : all_{urls.begin(), urls.end()} {}

    /// All of them, in the order in which the next request should try them. Those that rest come last.
    [[nodiscard]] std::vector<Upstream*> nextOrder();

private:
    std::vector<Upstream> all_;
    std::size_t turn_ = 0;
};

} // namespace proxy
