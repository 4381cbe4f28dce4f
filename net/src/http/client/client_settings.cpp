#include "http/client/client_settings.hpp"

#include "http/header_rules.hpp"

#include <pinwheel/core/offload.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel::detail {

ClientSettings::ClientSettings(const HttpClientOptions& given) : options{given} {
    if (options.maxConnectionsPerHost == 0 || options.maxConnections == 0)
        throw std::invalid_argument{"maxConnectionsPerHost or maxConnections is 0; each must be at least 1"};
    requireValidMaxHeaderBytes(options.maxHeaderBytes);
    const Duration shortest = std::min(
        {options.idleTimeout, options.poolTimeout, options.connectTimeout, options.writeTimeout, options.replyTimeout});
    if (shortest <= Duration::zero())
        throw std::invalid_argument{"a timeout of the HTTP client is zero or less; for none, give Duration::max()"};
}

#ifdef PINWHEEL_TLS
Result<TlsContext> ClientSettings::tlsContext(Deadline deadline) {
    if (options.tls) return *options.tls;
    if (!isLoaded_.load(std::memory_order_acquire))
        PINWHEEL_TRY(flatten(offload([this] { return loadSystemContext(); }, deadline)));
    return *systemContext_;
}

Result<void> ClientSettings::loadSystemContext() {
    const std::lock_guard lock{loading_};
    if (systemContext_) return {};
    try {
        systemContext_ = TlsContext::client();
    } catch (const std::system_error& error) {
        return failure(error.code());
    }
    isLoaded_.store(true, std::memory_order_release);
    return {};
}
#endif

} // namespace pinwheel::detail
