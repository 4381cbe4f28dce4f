#include <pinwheel/net/checked_handler.hpp>

#include "http/is_any_of.hpp"
#include "http/response/responder.hpp"

#include <system_error>
#include <utility>

namespace pinwheel {
namespace {

/// Whether a stream gives `error` when its peer has left, or has stopped answering.
bool meansPeerHasGone(std::error_code error) noexcept {
    using enum std::errc;
    // `shutdownWrite` gives `not_connected` after a reset.
    const bool hasLeft = detail::isAnyOf(error, {connection_reset, connection_aborted, broken_pipe, not_connected});
    // When TCP gives up on a peer, it reports the network's last complaint, if any, in place of the timeout.
    const bool isSilent = detail::isAnyOf(error, {timed_out, host_unreachable, network_unreachable});
    return error == Error::EndOfStream || hasLeft || isSilent;
}

bool isOrdinaryEndOfConnection(std::error_code error) noexcept {
    return meansPeerHasGone(error) || error == Error::Stopped;
}

/// A WebSocket also tells by an error that its peer has closed it, or has broken the rules.
bool isOrdinaryEndOfUpgrade(std::error_code error) noexcept {
    const bool isPeersFault = detail::isAnyOf(error, {std::errc::bad_message, std::errc::message_size});
    return isOrdinaryEndOfConnection(error) || error == Error::Closed || isPeersFault;
}

bool isOrdinaryEndOfResponse(std::error_code error, const HttpResponse& response) noexcept {
    const detail::Responder& responder = detail::Responder::of(response);
    const std::optional<detail::Refusal>& failedRead = responder.requestBody().failure();
    if (failedRead && error == detail::errorOf(*failedRead)) return true;
    if (responder.upgradeError() && error == *responder.upgradeError()) return true;
    if (responder.status() == detail::switchingProtocols) return isOrdinaryEndOfUpgrade(error);
    if (responder.stage() == detail::Responder::Stage::Broken) return meansPeerHasGone(error);
    if (responder.hasFailed()) return error == std::errc::broken_pipe;
    return responder.hasDeclinedBody() && error == Error::Closed;
}

[[noreturn]] void throwReturnedError(std::error_code error) {
    throw std::system_error{error, "the handler returned an error"};
}

void throwUnlessOrdinary(const Result<void>& handled, const HttpResponse& response) {
    if (!handled && !isOrdinaryEndOfResponse(handled.error(), response)) throwReturnedError(handled.error());
}

} // namespace

HttpHandler checkedHandler(std::function<Result<void>(const HttpRequest&, HttpResponse&)> function) {
    if (!function) return nullptr; // so that the router can refuse it
    return [function = std::move(function)](const HttpRequest& request, HttpResponse& response) {
        throwUnlessOrdinary(function(request, response), response);
    };
}

HttpRouter::Middleware
detail::makeCheckedMiddleware(std::function<Result<void>(const HttpRequest&, HttpResponse&, HttpNext)> function) {
    if (!function) return nullptr;
    return [function = std::move(function)](const HttpRequest& request, HttpResponse& response, HttpNext next) {
        throwUnlessOrdinary(function(request, response, next), response);
    };
}

TcpServer::Handler checkedHandler(std::function<Result<void>(TcpStream)> function) {
    if (!function) return nullptr;
    return [function = std::move(function)](TcpStream stream) {
        const Result<void> handled = function(std::move(stream));
        if (!handled && !isOrdinaryEndOfConnection(handled.error())) throwReturnedError(handled.error());
    };
}

} // namespace pinwheel
