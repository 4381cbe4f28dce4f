#include <pinwheel/net/http_client.hpp>

#include "http/client/attempt.hpp"
#include "http/client/errors.hpp"
#include "http/client/pool/client_pools.hpp"
#include "http/client/redirect.hpp"
#include "http/client/reply/connection_reply.hpp"

namespace pinwheel {
namespace detail {
namespace {

/// A server may close a connection that it thinks is idle just as a request sets out on it. The client then gets an
/// end, a reset or a 408, and cannot know whether the server has acted.
bool deservesNewConnection(const Result<void>& outcome, const Attempt& attempt, const OutgoingRequest& request,
                           const ReplyHead& head) noexcept {
    const bool looksStale =
        outcome ? head.status == 408 : !attempt.replyHasBegun() && outcome.error() != std::errc::timed_out;
    if (!looksStale) return false;
    const RequestWriter& writer = attempt.writer();
    return writer.bytesWritten() == 0 || (request.isIdempotent() && !writer.hasTouchedSource());
}

/// One call of `HttpClient::send`, over all its attempts and redirects.
class ClientCall {
public:
    ClientCall(std::shared_ptr<ConnectionPool> pool, Deadline deadline) noexcept
        : pool_{std::move(pool)}, options_{pool_->settings().options}, deadline_{deadline} {}

    [[nodiscard]] Result<HttpReply> followRedirects(const HttpClientRequest& first) {
        RedirectChain chain{first};
        for (unsigned followed = 0;; ++followed) {
            std::unique_ptr<ConnectionReply> source = PINWHEEL_TRY(fetch(chain.request()));
            source->redirectedTo = chain.url();
            HttpReply reply{std::move(source)};
            if (options_.maxRedirects == 0 || !chain.canFollow(reply)) return reply;
            if (followed == options_.maxRedirects) return httpFailure(HttpError::TooManyRedirects);
            PINWHEEL_TRY(chain.follow(reply));
        }
    }

    [[nodiscard]] bool hasSentAnything() const noexcept { return hasSentAnything_; }

private:
    [[nodiscard]] Result<std::unique_ptr<ConnectionReply>> fetch(const HttpClientRequest& given) {
        const UrlParts url = PINWHEEL_TRY(splitUrl(given.url));
        const OutgoingRequest request = PINWHEEL_TRY(OutgoingRequest::check(given));
        auto reply = std::make_unique<ConnectionReply>();
        PINWHEEL_TRY(pool_->lend(reply->lease(), url.origin, deadline_));
        PINWHEEL_TRY(exchange(request, url.target, *reply));
        return reply;
    }

    /// Uses the lease's connection if it has one, and a new one if it has none or that one is stale.
    [[nodiscard]] Result<void> exchange(const OutgoingRequest& request, std::string_view target,
                                        ConnectionReply& reply) {
        Lease& lease = reply.lease();
        const bool isReused = lease.connection() != nullptr;
        if (!isReused) PINWHEEL_TRY(lease.connect(deadline_));

        // A request that nobody will wait for is better left unsent, so that it can be made again.
        if (hasPassed(deadline_)) return failure(std::errc::timed_out);

        Attempt attempt{*lease.connection(), request, reply.head, options_, deadline_};
        const Result<void> outcome = attempt.run(lease.origin().authority, target);
        hasSentAnything_ |= attempt.writer().bytesWritten() != 0;
        if (isReused && deservesNewConnection(outcome, attempt, request, reply.head)) {
            lease.disconnect();
            reply.head.status = 0;
            return exchange(request, target, reply);
        }
        if (!outcome) return outcome;

        reply.uploadIsComplete = attempt.writer().complete();
        if (attempt.hasProvokedEnd()) reply.distrustEnd();
        reply.beginBody(options_.maxHeaderBytes, reply.uploadIsComplete && !request.asksToClose());
        return {};
    }

    const std::shared_ptr<ConnectionPool> pool_; ///< The client's last copy may go while the call waits.
    const HttpClientOptions& options_;
    const Deadline deadline_;
    bool hasSentAnything_ = false;
};

} // namespace
} // namespace detail

HttpClient::HttpClient(const HttpClientOptions& options) : pools_{std::make_shared<detail::ClientPools>(options)} {}

Result<HttpReply> HttpClient::send(const HttpClientRequest& request, Deadline deadline) const {
    detail::requireFiber("HttpClient::send");
    detail::throwIfCancelled();
    Result<std::shared_ptr<detail::ConnectionPool>> pool = pools_->local();
    if (!pool) return failure(detail::markUnsent(pool.error()));

    detail::ClientCall call{std::move(*pool), deadline};
    Result<HttpReply> reply = call.followRedirects(request);
    if (reply) return reply;
    return failure(call.hasSentAnything() ? detail::markSent(reply.error()) : detail::markUnsent(reply.error()));
}

Result<void> HttpClient::checkUrl(std::string_view url) {
    PINWHEEL_TRY(detail::parseUrl(url));
    return {};
}

} // namespace pinwheel
