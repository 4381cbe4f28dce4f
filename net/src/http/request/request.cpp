#include <pinwheel/net/http_request.hpp>

#include "http/header_rules.hpp"
#include "http/peer.hpp"
#include "http/request/request_body.hpp"
#include "http/request/target.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/wait_any.hpp>
#include <pinwheel/net/tls_stream.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {

std::string_view HttpRequest::body() const noexcept {
    if (body_ == nullptr) return "";
    if (!body_->isKept())
        detail::misuse("HttpRequest::body", "was called before the body was read; call readAll first, or use read");
    return body_->whole();
}

Result<std::size_t> HttpRequest::read(std::span<char> buffer, Deadline deadline) const {
    if (body_ == nullptr) return 0;
    const detail::Refusable<std::size_t> count = body_->read(buffer, deadline);
    if (!count) return failure(detail::errorOf(count.error()));
    return *count;
}

Result<std::string_view> HttpRequest::readAll(Deadline deadline) const {
    if (body_ == nullptr) return "";
    const detail::Refusable<> received = body_->readAll(deadline);
    if (!received) return failure(detail::errorOf(received.error()));
    return body_->whole();
}

/// A route's own parameters come last, and win over those of a mount's prefix.
const detail::PathParameter& HttpRequest::findParam(std::string_view name) const {
    const auto found = std::ranges::find(params_.rbegin(), params_.rend(), name, &detail::PathParameter::name);
    if (found == params_.rend()) throw std::out_of_range{"the route has no parameter {" + std::string{name} + "}"};
    return *found;
}

std::string_view HttpRequest::param(std::string_view name) const { return findParam(name).value; }

std::string_view HttpRequest::rawParam(std::string_view name) const {
    return detail::rawTextOf(findParam(name), head_);
}

std::optional<std::string_view> HttpRequest::query(std::string_view name) const noexcept {
    const auto found = std::ranges::find(head_.query, name, &HttpField::name);
    return found != head_.query.end() ? std::optional{found->value} : std::nullopt;
}

std::optional<std::string_view> HttpRequest::header(std::string_view name) const noexcept {
    return detail::findHeader(head_.headers, name);
}

std::string_view HttpRequest::offeredUpgrades() const noexcept { return detail::offeredUpgradesOf(head_); }

Address HttpRequest::peerAddress() const noexcept { return peer_ != nullptr ? peer_->address() : Address{}; }

bool HttpRequest::isSecure() const noexcept { return peer_ != nullptr && peer_->tls() != nullptr; }

std::optional<TlsContext::Identity> HttpRequest::peerIdentity() const {
#ifdef PINWHEEL_TLS
    if (isSecure()) return peer_->tls()->peerIdentity();
#endif
    return std::nullopt;
}

std::string_view HttpRequest::serverName() const noexcept {
#ifdef PINWHEEL_TLS
    if (isSecure()) return peer_->tls()->serverName();
#endif
    return "";
}

bool HttpRequest::Condition::isReadable() const {
    detail::Peer* peer = request_.peer_;
    if (peer == nullptr) return false;
    return kind_ == Kind::Disconnected ? peer->hasGone() : peer->serverDrains();
}

Result<void> HttpRequest::Condition::wait(Deadline deadline) const {
    PINWHEEL_TRY(waitAny({*this}, deadline));
    return {};
}

} // namespace pinwheel
