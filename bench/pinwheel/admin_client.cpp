#include "admin_client.hpp"

#include <pinwheel/core/detail/text.hpp>
#include <pinwheel/net.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace pinwheel::cli {

AdminClient::AdminClient(std::string_view where) {
    where = detail::trimmed(where);
    if (detail::equalsIgnoringCase(where.substr(0, 7), "http://")) where = where.substr(7, where.find('/', 7) - 7);
    name_ = (where.starts_with(':') ? "127.0.0.1" : "") + std::string{where};
}

Json AdminClient::get(std::string_view path) const {
    constexpr std::size_t mostBytes = std::size_t{64} << 20U;
    const Deadline deadline{std::chrono::seconds{5}};
    Result<TcpStream> connected = TcpStream::connect(name_, deadline);
    if (!connected && connected.error() == Error::InvalidAddress)
        throw std::invalid_argument{fmt::format("{:?} is not an address such as localhost:9180", name_)};
    if (!connected) throw std::system_error{connected.error(), "cannot connect to " + name_};

    BufferedStream stream{std::move(*connected)};
    (void)stream.writeAll(fmt::format("GET {} HTTP/1.0\r\n\r\n", path));
    const bool found = stream.readUntil("\r\n\r\n", 65536, deadline).value_or("").starts_with("HTTP/1.1 200");
    while (found && stream.buffered().size() < mostBytes && stream.fill(deadline).value_or(0) != 0) {
    }
    Json json = Json::parse(stream.buffered(), nullptr, false);
    if (!found || !json.contains("shards"))
        throw std::runtime_error{name_ +
                                 " does not answer as an admin endpoint; give the address of the server's --admin"};
    return json;
}

} // namespace pinwheel::cli
