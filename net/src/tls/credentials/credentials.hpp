#pragma once

#include "tls/credentials/authorities.hpp"
#include "tls/credentials/certified_key.hpp"
#include "tls/credentials/resumption.hpp"
#include "tls/credentials/server_name.hpp"

#include <optional>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// The files that a TlsContext reads.
struct CredentialFiles {
    bool isForServer;
    std::vector<TlsContext::CertificateFiles> certificates = {}; ///< The first is the default. A client may have none.
    std::string caFile = {};                                     ///< Empty if there is none.
};

/// One reading of a context's files. It never changes, so all threads may use it.
///
/// An `SSL_CTX` has the user's settings, and must not be changed while threads use it. So it keeps the first reading
/// for good. A later reading goes into each new `SSL`, and only as far as it differs from the first.
class Credentials {
public:
    /// The first reading. It puts the default certificate and the authorities into `context`. Blocks, and throws as
    /// `pem_files.hpp` says.
    [[nodiscard]] static Credentials readInto(SSL_CTX* context, const CredentialFiles& files);
    /// A reading to follow `latest`, for the `context` that `first` was read into. It leaves `context` as it is. Blocks
    /// and throws likewise, and also where new authorities would admit a peer that should be refused.
    [[nodiscard]] static Credentials readAgain(SSL_CTX* context, const CredentialFiles& files, const Credentials& first,
                                               const Credentials& latest);

    /// Sets up a new `ssl` of the context, for a handshake that has no server name.
    [[nodiscard]] Result<void> applyTo(SSL* ssl) const;
    /// After `applyTo`, changes what depends on the normalized server name.
    [[nodiscard]] Result<void> applyName(SSL* ssl, const std::string& name) const;

    /// Stands for all that was read.
    [[nodiscard]] TlsDigest digest() const;
    /// There must be one.
    [[nodiscard]] const CertifiedKey& defaultCertificate() const noexcept { return certificates_.front(); }

private:
    Credentials() = default;

    void readCertificates(SSL_CTX* context, const std::vector<TlsContext::CertificateFiles>& files);
    void readAuthorities(SSL_CTX* context, const CredentialFiles& files);

    std::vector<CertifiedKey> certificates_;
    ServerNameIndex names_;
    Authorities authorities_;
    TicketStamp ticketStamp_;

    // How this differs from the first reading. Each is empty if that part is the same.
    OpenSslPtr<X509> outdatedCertificate_; ///< The default certificate that the `SSL_CTX` has.
    std::optional<ReplacementStore> store_;
};

} // namespace pinwheel::detail
