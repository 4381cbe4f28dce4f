#pragma once

#include <pinwheel/net/http_client.hpp>

#include <atomic>
#include <mutex>
#include <optional>

namespace pinwheel::detail {

/// What all the pools of one HttpClient share. Any thread.
class ClientSettings : NonCopyable {
public:
    /// Throws `std::invalid_argument` if an option is out of range.
    explicit ClientSettings(const HttpClientOptions& given);

#ifdef PINWHEEL_TLS
    /// The options' context, or else one that trusts the system. Reading the system's authorities blocks, and many
    /// clients never need them, so the first call has a helper thread do it. Waits; fibers only.
    [[nodiscard]] Result<TlsContext> tlsContext(Deadline deadline);
#endif

    const HttpClientOptions options;

private:
#ifdef PINWHEEL_TLS
    /// Blocks. After a failure, the next call tries again.
    [[nodiscard]] Result<void> loadSystemContext();

    std::mutex loading_;                 ///< Only helper threads take it.
    std::atomic<bool> isLoaded_ = false; ///< Releases `systemContext_` to the shards.
    std::optional<TlsContext> systemContext_;
#endif
};

} // namespace pinwheel::detail
