#include "connection.hpp"

#include <pinwheel/core/detail/text.hpp>

namespace pinwheel::cli::sweep {
namespace {

bool saysClose(const HttpField& header) noexcept {
    return detail::equalsIgnoringCase(header.name, "connection") && detail::equalsIgnoringCase(header.value, "close");
}

Result<void> discardBody(HttpReply& reply, Deadline deadline) {
    for (;;) {
        const std::string_view piece = PINWHEEL_TRY(reply.readPiece(deadline));
        if (piece.empty()) return {};
        // A read that finds bytes never times out, and a body can be endless.
        if (now() > deadline.when()) return failure(std::errc::timed_out);
    }
}

} // namespace

Connection::Connection(const Target& target)
    : client_{{.idleTimeout = Duration::max(), .tls = target.tls}},
      request_{.method = target.method, .url = target.url, .body = std::string_view{target.body}},
      timeout_{target.timeout} {
    for (const Header& header : target.headers) request_.headers.push_back({header.name, header.value});
    asksToClose_ = std::ranges::any_of(request_.headers, saysClose);
}

Result<Answer> Connection::exchange() const {
    const Deadline deadline{timeout_};
    HttpReply reply = PINWHEEL_TRY(client_.send(request_, deadline));
    PINWHEEL_TRY(discardBody(reply, deadline));
    const bool closes = asksToClose_ || std::ranges::any_of(reply.headers(), saysClose);
    return Answer{.status = reply.status(), .keepsConnection = !closes};
}

} // namespace pinwheel::cli::sweep
