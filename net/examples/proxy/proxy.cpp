#include "proxy.hpp"

#include "headers.hpp"
#include "tunnel.hpp"
#include "upstreams.hpp"

#include <pinwheel/net.hpp>

#include <algorithm>

using namespace pinwheel;

namespace proxy {
namespace {

/// The path and the query as they were sent. A client may also send a whole URL.
std::string_view pathAndQueryOf(const HttpRequest& request) {
    const std::string_view target = request.target();
    if (target.starts_with('/')) return target;
    const std::size_t startOfHost = target.find("//") + 2;
    return target.substr(std::min(target.find_first_of("/?", startOfHost), target.size()));
}

Result<void> answerForUpstream(HttpResponse& response, std::error_code error) {
    if (error == std::errc::timed_out) return response.setStatus(504).send("the upstream did not answer in time\n");
    return response.setStatus(502).send("the upstream failed\n");
}

/// Whether another upstream may have the request, after one has failed with `error`.
bool mayTryAnother(const HttpRequest& request, std::error_code error) {
    if (!requestWasSent(error)) return true;
    const bool changesNothing = request.method() == "GET" || request.method() == "HEAD";
    return changesNothing && request.contentLength() == 0U && error != std::errc::timed_out;
}

/// The route's handler. The server gives each shard a copy.
class Forwarder {
public:
    explicit Forwarder(const Options& options)
        : client_{{.maxConnectionsPerHost = options.connectionsPerUpstream,
                   .maxConnections = options.connectionsPerUpstream * options.upstreams.size(),
                   .poolTimeout = options.timeout,
                   .connectTimeout = options.connectTimeout,
                   .writeTimeout = options.timeout,
                   .replyTimeout = options.timeout,
                   .tls = options.tls}},
          upstreams_{options.upstreams}, timeout_{options.timeout} {}

    Result<void> operator()(const HttpRequest& request, HttpResponse& response) {
        std::error_code clientsFault;
        const auto readBody = [&](std::span<char> buffer) {
            const Result<std::size_t> count = request.read(buffer);
            if (!count) clientsFault = count.error();
            return count;
        };
        Result<HttpReply> reply = askUpstreams(request, {.read = readBody, .length = request.contentLength()});
        if (clientsFault) return failure(clientsFault); // the server answers for a body that is malformed or late
        if (!reply) return answerForUpstream(response, reply.error());
        if (reply->status() == 101) return relayUpgrade(*reply, response);
        copyHead(*reply, response);
        return relayBody(*reply, response);
    }

private:
    Result<HttpReply> askUpstreams(const HttpRequest& request, HttpBodySource body) {
        const std::string clients = forwardedFor(request);
        HttpClientRequest forwarded{.method = request.method(),
                                    .headers = headersForUpstream(request, clients),
                                    .body = std::move(body),
                                    .upgrade = upgradesForUpstream(request)};
        std::error_code lastError;
        for (Upstream* upstream : upstreams_.nextOrder()) {
            const std::string url = upstream->url() + std::string{pathAndQueryOf(request)};
            forwarded.url = url;
            upstream->noteAttempt();
            Result<HttpReply> reply = client_.send(forwarded);
            if (reply || requestWasSent(reply.error())) {
                upstream->noteReachable();
            } else if (reply.error() != HttpError::PoolIsFull) {
                upstream->noteUnreachable(reply.error());
            }
            if (reply || !mayTryAnother(request, reply.error())) return reply;
            lastError = reply.error();
        }
        return failure(lastError);
    }

    Result<void> relayBody(HttpReply& reply, HttpResponse& response) const {
        for (;;) {
            // What has come so far goes out before any wait, so that a stream of events is not held back.
            const bool mustWait = !reply.isReadable();
            if (mustWait) PINWHEEL_TRY(response.flush());
            const Result<std::string_view> piece = reply.readPiece(mustWait ? Deadline{timeout_} : Deadline{});
            if (!piece) return giveUp(response, piece.error());
            if (piece->empty()) return {};
            PINWHEEL_TRY(response.write(*piece));
        }
    }

    Result<void> relayUpgrade(HttpReply& reply, HttpResponse& response) const {
        const std::string_view protocol = reply.header("Upgrade").value_or("");
        if (protocol.empty()) return giveUp(response, std::make_error_code(std::errc::bad_message));
        AnyStream upstream = PINWHEEL_TRY(reply.takeStream());
        copyHeaders(reply, response);
        Result<AnyStream> client = response.upgrade(protocol);
        if (!client) return giveUp(response, client.error()); // as when the upstream chose what was not offered
        tunnel(std::move(*client), std::move(upstream), timeout_);
        return {};
    }

    static Result<void> giveUp(HttpResponse& response, std::error_code error) {
        if (!response.hasBegun()) return answerForUpstream(response.reset(), error);
        response.abort();
        return {};
    }

    HttpClient client_;
    Upstreams upstreams_;
    Duration timeout_;
};

} // namespace

HttpRouter routes(const Options& options) {
    // A cancelled handler destroys its request or its reply, which closes the connection to the upstream.
    const RouteOptions streaming{.streamBody = true, .maxBodyBytes = UINT64_MAX, .cancelOnDisconnect = true};
    HttpRouter router;
    router.any("/{path...}", checkedHandler(Forwarder{options}), streaming);
    return router;
}

} // namespace proxy
