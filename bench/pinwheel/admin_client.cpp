#include "admin_client.hpp"

#include <pinwheel/core/detail/text.hpp>
#include <pinwheel/net.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <stdexcept>

namespace pinwheel::cli {
namespace {

/// The body of the reply to a GET. Any status but 200 is `std::errc::protocol_error`.
Result<std::string> fetch(TcpStream connection, std::string_view path, Deadline deadline) {
    constexpr std::size_t mostHeadBytes = 65536;
    constexpr std::size_t mostBodyBytes = std::size_t{64} << 20U;
    BufferedStream stream{std::move(connection)};
    PINWHEEL_TRY(stream.writeAll(fmt::format("GET {} HTTP/1.0\r\n\r\n", path)));
    const std::string_view head = PINWHEEL_TRY(stream.readUntil("\r\n\r\n", mostHeadBytes, deadline));
    if (!head.starts_with("HTTP/1.1 200")) return failure(std::errc::protocol_error);

    // The body ends with the connection, however that ends. A body that was cut short will not parse.
    while (stream.buffered().size() < mostBodyBytes) {
        const Result<std::size_t> count = stream.fill(deadline);
        if (!count || *count == 0) break;
    }
    return std::string{stream.buffered()};
}

} // namespace

AdminClient::AdminClient(std::string_view where) {
    where = detail::trimmed(where);
    if (detail::equalsIgnoringCase(where.substr(0, 7), "http://")) where = where.substr(7, where.find('/', 7) - 7);
    name_ = (where.starts_with(':') ? "127.0.0.1" : "") + std::string{where};
}

Json AdminClient::get(std::string_view path) const {
    const Deadline deadline{std::chrono::seconds{5}};
    Result<TcpStream> connected = TcpStream::connect(name_, deadline);
    if (!connected && connected.error() == Error::InvalidAddress)
        throw std::invalid_argument{fmt::format("{:?} is not an address such as localhost:9180", name_)};
    if (!connected) throw std::system_error{connected.error(), "cannot connect to " + name_};

    // Whatever else listens there, the remedy is the same, so every failure from here on gets one message.
    const Result<std::string> body = fetch(std::move(*connected), path, deadline);
    Json json = Json::parse(body.value_or(""), nullptr, /*allow_exceptions=*/false);
    if (!json.contains("shards"))
        throw std::runtime_error{name_ +
                                 " does not answer as an admin endpoint; give the address of the server's --admin"};
    return json;
}

} // namespace pinwheel::cli
