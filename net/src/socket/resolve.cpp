#include <pinwheel/net/resolve.hpp>

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/future.hpp>

#include <netdb.h>

namespace pinwheel {
namespace {

class ResolverCategory final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "getaddrinfo"; }
    [[nodiscard]] std::string message(int code) const override { return gai_strerror(code); }
};

Result<std::vector<Address>> askResolver(const std::string& host, std::uint16_t port) {
    static const auto* const category = new ResolverCategory; // never destroyed: a look-up may outlast `main`
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first); error != 0) {
        return failure(error == EAI_SYSTEM ? detail::systemError(errno) : std::error_code{error, *category});
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner{first, freeaddrinfo};
    std::vector<Address> addresses;
    for (const addrinfo* each = first; each != nullptr; each = each->ai_next)
        addresses.emplace_back(each->ai_addr, each->ai_addrlen);
    return addresses;
}

void answerLookUp(const std::string& host, std::uint16_t port, Promise<std::vector<Address>>& promise) {
    try {
        Result<std::vector<Address>> addresses = askResolver(host, port);
        if (!addresses) return promise.setError(addresses.error());
        promise.setValue(std::move(*addresses));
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

    Promise<std::vector<Address>> promise;
    Future<std::vector<Address>> future = promise.future();
    const detail::LookUp lookUp{[host = std::string{detail::trimmed(hostAndPort.substr(0, colon))}, port = *port,
                                 answer = std::move(promise)]() mutable { answerLookUp(host, port, answer); }};
    return future.receive(deadline);
}

} // namespace pinwheel
