#include <pinwheel/net/http_request.hpp>

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/socket/socket.hpp>

namespace pinwheel {

std::string_view HttpRequest::param(std::string_view name) const {
    const auto found = std::ranges::find(params_, name, &HttpField::name);
    if (found == params_.end()) throw std::out_of_range{"the route has no parameter {" + std::string{name} + "}"};
    return found->value;
}

std::optional<std::string_view> HttpRequest::query(std::string_view name) const noexcept {
    const auto found = std::ranges::find(query_, name, &HttpField::name);
    return found != query_.end() ? std::optional{found->value} : std::nullopt;
}

std::optional<std::string_view> HttpRequest::header(std::string_view name) const noexcept {
    const auto found = std::ranges::find_if(
        headers_, [&](const HttpField& each) { return detail::equalsIgnoringCase(each.name, name); });
    return found != headers_.end() ? std::optional{found->value} : std::nullopt;
}

Address HttpRequest::peerAddress() const noexcept { return detail::peerAddressOf(fd_); }

} // namespace pinwheel
