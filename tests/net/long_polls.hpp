#pragma once

#include "http_fixture.hpp"

namespace pinwheel::test {

/// Two routes that wait until their client leaves: one asks, and the other is cancelled.
class LongPolls : detail::NonCopyable {
public:
    explicit LongPolls(HttpRouter& routes) {
        routes.use([this](const HttpRequest&, HttpResponse& response, HttpNext next) {
            ++begun_;
            next();
            statuses_.push_back(response.status());
        });
        routes.get("/asks", [](const HttpRequest& request, HttpResponse& response) {
            EXPECT_FALSE(request.disconnected());
            EXPECT_EQ(waitAny({request.draining(), request.disconnected()}), 1U);
            response.setStatus(204);
        });
        routes.get("/cancelled", [](const HttpRequest&, HttpResponse&) { waitForEver(); },
                   {.cancelOnDisconnect = true});
    }

    /// The routes take turns.
    [[nodiscard]] static std::string targetOf(int number) { return number % 2 == 0 ? "/asks" : "/cancelled"; }

    void awaitAllWaiting(int count) const {
        waitUntil([&] { return begun_ == count; });
        EXPECT_THAT(statuses_, testing::IsEmpty());
    }
    void expectAllEnded(int count) const {
        EXPECT_EQ(std::ranges::count(statuses_, 204), count / 2);
        EXPECT_EQ(std::ranges::count(statuses_, 499), count / 2);
    }

private:
    int begun_ = 0;
    std::vector<int> statuses_;
};

} // namespace pinwheel::test
