#include "admin_client.hpp"

#include <pinwheel/core/detail/text.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <stdexcept>

namespace pinwheel::cli {
namespace {

std::string addressIn(std::string_view where) {
    where = detail::trimmed(where);
    if (detail::equalsIgnoringCase(where.substr(0, 7), "http://")) where = where.substr(7, where.find('/', 7) - 7);
    if (where.ends_with('/')) where.remove_suffix(1);
    return (where.starts_with(':') ? "127.0.0.1" : "") + std::string{where};
}

/// Empty unless `text` is a name and a port, perhaps with blanks around the colon.
std::string originOfName(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos || text.find_first_of("/?#") != std::string_view::npos) return {};
    const auto port = detail::parseNumber<std::uint16_t>(detail::trimmed(text.substr(colon + 1)));
    if (!port) return {};
    const std::string origin = fmt::format("http://{}:{}", detail::trimmed(text.substr(0, colon)), *port);
    return HttpClient::checkUrl(origin) ? origin : "";
}

} // namespace

AdminClient::AdminClient(std::string_view where) : name_{addressIn(where)} {
    // No URL can name a Unix socket, or the interface of an IPv6 address.
    if (const Result<Address> address = Address::parse(name_)) {
        origin_ = "http://localhost";
        client_ = HttpClient{{.connectTo = *address}};
        return;
    }
    origin_ = originOfName(name_);
    if (origin_.empty())
        throw std::invalid_argument{fmt::format("{:?} is not an address such as localhost:9180", name_)};
}

Json AdminClient::get(std::string_view path, Deadline deadline) const {
    constexpr std::size_t mostBodyBytes = std::size_t{64} << 20U;
    HttpReply reply = fetch(path, deadline);
    if (reply.status() != 200) throw notAnAdminEndpoint();
    const std::string body = reply.readAll(mostBodyBytes, deadline).value_or("");
    Json json = Json::parse(body, nullptr, /*allow_exceptions=*/false);
    if (!json.contains("shards")) throw notAnAdminEndpoint();
    return json;
}

HttpReply AdminClient::fetch(std::string_view path, Deadline deadline) const {
    // The admin endpoint takes few connections, so none is kept between updates.
    const std::string url = origin_ + std::string{path};
    Result<HttpReply> reply = client_.send({.url = url, .headers = {{"Connection", "close"}}}, deadline);
    if (reply) return std::move(*reply);
    if (!requestWasSent(reply.error())) throw std::system_error{reply.error(), "cannot connect to " + name_};
    throw notAnAdminEndpoint();
}

// Whatever else listens there, the remedy is the same, so every failure after the connect gets one message.
std::runtime_error AdminClient::notAnAdminEndpoint() const {
    return std::runtime_error{name_ +
                              " does not answer as an admin endpoint; give the address of the server's --admin"};
}

std::runtime_error AdminClient::stoppedAnswering() const {
    return std::runtime_error{"the admin endpoint " + name_ + " stopped answering, so the server may have ended"};
}

} // namespace pinwheel::cli
