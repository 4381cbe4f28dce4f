#include <pinwheel/net/resolve.hpp>

#include "platform/socket_platform.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/future.hpp>

namespace pinwheel {
namespace {

/// Runs on a look-up thread, with the platform of the thread that asked.
void answerLookUp(detail::SocketPlatform& sockets, const std::string& host, std::uint16_t port,
                  Promise<std::vector<Address>>& promise) {
    try {
        Result<std::vector<Address>> addresses = sockets.lookUp(host, port);
        if (addresses) {
            promise.setValue(std::move(*addresses));
        } else {
            promise.setError(addresses.error());
        }
    } catch (const std::bad_alloc&) {
        promise.setError(std::make_error_code(std::errc::not_enough_memory));
    }
}

} // namespace

Result<std::vector<Address>> resolve(std::string_view hostAndPort, Deadline deadline) {
    detail::requireFiber("resolve");
    const Result<Address> numeric = Address::parse(hostAndPort);
    if (numeric) return std::vector{*numeric};

    const std::size_t colon = hostAndPort.find(':');
    if (colon == std::string_view::npos || hostAndPort.contains('\0')) return failure(Error::InvalidAddress);
    const auto port = detail::parseNumber<std::uint16_t>(detail::trimmed(hostAndPort.substr(colon + 1)));
    if (!port) return failure(numeric.error());

    std::string host{detail::trimmed(hostAndPort.substr(0, colon))};
    Promise<std::vector<Address>> promise;
    Future<std::vector<Address>> future = promise.future();
    const detail::LookUp lookUp{
        [sockets = &detail::socketPlatform(), name = std::move(host), port = *port,
         answer = std::move(promise)]() mutable { answerLookUp(*sockets, name, port, answer); }};
    return future.receive(deadline);
}

} // namespace pinwheel
