#pragma once

// The fixture for behaviour that is the same over HTTP/1.1 and HTTP/2, which is all that is not about framing.

#include "http_replies.hpp"

#include <clients/http_call.hpp>

namespace pinwheel::test {

/// The parameter is the major version.
struct BothVersions : Http, testing::WithParamInterface<int> {
    BothVersions() { shards = 1; }

    void serve(const std::function<void()>& body, HttpOptions options = {}) {
        options.http2 = true;
        Http::serve(body, options);
    }
    [[nodiscard]] std::unique_ptr<HttpCall> begin(const CallHead& head) const {
        return (GetParam() == 1 ? beginHttp1Call : beginHttp2Call)(server->localAddress(), head);
    }
    /// Unless the head has no length, it gets that of `body`.
    [[nodiscard]] HttpAnswer fetchWith(CallHead head, std::string_view body = "") const {
        if (head.length) head.length = body.size();
        const std::unique_ptr<HttpCall> begun = begin(head);
        if (!body.empty()) (void)begun->write(body); // a server that refuses it need not take it all
        if (!head.length) begun->endBody();
        return begun->awaitEnd();
    }
    [[nodiscard]] HttpAnswer fetch(const std::string& target, const Fields& headers = {}) const {
        return fetchWith({.target = target, .headers = headers});
    }
    /// As `HttpAnswer::summary`.
    [[nodiscard]] std::string call(const std::string& method, const std::string& target,
                                   std::string_view body = "") const {
        return fetchWith({method, target}, body).summary();
    }
    [[nodiscard]] std::string get(const std::string& target) const { return call("GET", target); }
};

#define PINWHEEL_OVER_BOTH_VERSIONS(fixture)                                                                           \
    INSTANTIATE_TEST_SUITE_P(Both, fixture, testing::Values(1, 2), testing::PrintToStringParamName())

} // namespace pinwheel::test
