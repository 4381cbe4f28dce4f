#include <pinwheel/net/http_request.hpp>

#include "http/body_source.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {

std::string_view HttpRequest::param(std::string_view name) const {
    const auto found = std::ranges::find(params_, name, &HttpField::name);
    if (found == params_.end()) throw std::out_of_range{"the route has no parameter {" + std::string{name} + "}"};
    return found->value;
}

std::optional<std::string_view> HttpRequest::query(std::string_view name) const noexcept {
    const auto found = std::ranges::find(head_.query, name, &HttpField::name);
    return found != head_.query.end() ? std::optional{found->value} : std::nullopt;
}

std::optional<std::string_view> HttpRequest::header(std::string_view name) const noexcept {
    const auto found = std::ranges::find_if(
        head_.headers, [&](const HttpField& each) { return detail::equalsIgnoringCase(each.name, name); });
    return found != head_.headers.end() ? std::optional{found->value} : std::nullopt;
}

Address HttpRequest::peerAddress() const noexcept { return source_ != nullptr ? source_->peerAddress() : Address{}; }

} // namespace pinwheel
