#pragma once

#include "tls/credentials/credentials.hpp"

#include <memory>
#include <mutex>

namespace pinwheel::detail {

/// The latest good reading of a context's files, which all copies of the TlsContext share. Any thread.
///
/// A handshake takes one reading as it begins, and keeps to it. A reload only changes which reading that is, so it
/// touches no connection.
class CredentialSource {
public:
    /// Makes the first reading, into `context`. Blocks and throws as `Credentials::readInto` does.
    CredentialSource(SSL_CTX* context, const CredentialFiles& files);

    /// The reading holds on to all that it needs, so it may outlive this object. Never waits.
    [[nodiscard]] std::shared_ptr<const Credentials> current() const;

    /// As `TlsContext::reload`, for the `context` that the constructor was given.
    void reload(SSL_CTX* context);

private:
    const CredentialFiles files_; ///< Absolute, since the program may change its working directory.
    const std::shared_ptr<const Credentials> first_;

    /// Held for a whole reload, so that a slow one cannot put older files in the place of newer ones.
    std::mutex reloadMutex_;
    /// Held only to copy or swap `current_`.
    mutable std::mutex currentMutex_;
    std::shared_ptr<const Credentials> current_;
};

} // namespace pinwheel::detail
