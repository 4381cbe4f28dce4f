#include <pinwheel/net/http_client.hpp>

#include "http/client/errors.hpp"
#include "http/client/local/local_client.hpp"
#include "http/client/local/local_reply.hpp"
#include "http/client/url.hpp"
#include "http/exchange.hpp"
#include "http/h1/message/head_parser.hpp"

#include <pinwheel/core/fiber.hpp>

namespace pinwheel {
namespace detail {
namespace {

/// The request goes through HTTP/1's text, so that a handler gets exactly what it would from a client.
Result<std::string> headTextOf(const OutgoingRequest& request, std::string_view url) {
    std::string wholeUrl{trimmed(url)};
    if (wholeUrl.starts_with('/')) wholeUrl.insert(0, "http://localhost");
    const CheckedUrl checked = PINWHEEL_TRY(parseUrl(wholeUrl));
    std::string text;
    request.appendHead(text, checked.origin.authority, checked.target);
    return text;
}

/// One call of `callRoutes`. The handler may run on after the call has returned, so all that it uses lives in the
/// reply.
class LocalCall final : public LocalReply {
public:
    LocalCall(std::shared_ptr<const HttpRouter> routes, const OutgoingRequest& request, std::string headText,
              const HttpOptions& options)
        : LocalReply{request.isHead()}, routes_{std::move(routes)}, client_{request, options.bodyTimeout, progress()},
          budget_{.limit = options.maxBufferedBodyBytes}, exchange_{options.maxBodyBytes, budget_},
          parser_{options.maxHeaderBytes, exchange_.head()},
          server_{spawn([this, text = std::move(headText)] { serve(text); })} {}
    ~LocalCall() override { client_.leave(); }

    /// Waits.
    [[nodiscard]] Result<void> awaitReply(Deadline deadline) {
        while (!mayReturn()) PINWHEEL_TRY(progress().wait(deadline, "callRoutes"));
        PINWHEEL_TRY(client_.checkSource());
        if (!hasHead()) return failure(Error::EndOfStream);
        uploadIsComplete = !client_.isUploading();
        client_.endUpload();
        return {};
    }

private:
    void serve(std::string_view headText) {
        struct EndOnExit {
            LocalCall& call;
            ~EndOnExit() {
                call.hasServed_ = true;
                call.abort();
            }
        };
        const EndOnExit endOnExit{*this};
        // The reply itself shows what became of the response.
        const Refusable<HeadParser::Progress> parsed = parser_.take(headText);
        if (parsed) {
            (void)exchange_.dispatch(*routes_, client_, client_, *this);
        } else {
            (void)exchange_.refuse(parsed.error(), *this);
        }
    }

    /// A test wants to see all that the handler has done, so the call returns sooner only for a handler that has asked
    /// for that, or that cannot go on. The request's source must be done with by then.
    [[nodiscard]] bool mayReturn() const noexcept {
        if (hasServed_) return true;
        if (client_.isInSource()) return false;
        return isFull() || (wasFlushed() && (hasEnded() || !client_.isUploading()));
    }

    const std::shared_ptr<const HttpRouter> routes_;
    LocalClient client_;
    BodyBudget budget_;
    Exchange exchange_;
    HeadParser parser_;
    bool hasServed_ = false;
    Fiber<void> server_; ///< Last, so that it has ended before anything that it uses is destroyed.
};

Result<HttpReply> callLocally(std::shared_ptr<const HttpRouter> routes, const HttpClientRequest& given,
                              Deadline deadline, const HttpOptions& options) {
    requireFiber("callRoutes");
    const Result<OutgoingRequest> request = OutgoingRequest::check(given);
    Result<std::string> headText = request ? headTextOf(*request, given.url) : failure(request.error());
    if (!headText) return failure(markUnsent(headText.error()));

    auto call = std::make_unique<LocalCall>(std::move(routes), *request, std::move(*headText), options);
    PINWHEEL_TRY(call->awaitReply(deadline));
    return HttpReply{std::move(call)};
}

} // namespace
} // namespace detail

Result<HttpReply> callRoutes(const HttpRouter& routes, const HttpClientRequest& request, Deadline deadline,
                             const HttpOptions& options) {
    const std::shared_ptr<const HttpRouter> borrowed{&routes, [](const HttpRouter*) {}};
    return detail::callLocally(borrowed, request, deadline, options);
}

Result<HttpReply> callRoutes(HttpRouter&& routes, const HttpClientRequest& request, Deadline deadline,
                             const HttpOptions& options) {
    return detail::callLocally(std::make_shared<HttpRouter>(std::move(routes)), request, deadline, options);
}

} // namespace pinwheel
