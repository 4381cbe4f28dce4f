#include <pinwheel/net/tls_context.hpp>

#include "platform/pem_files.hpp"
#include "tls/alpn.hpp"
#include "tls/credentials/credential_source.hpp"
#include "tls/credentials/resumption.hpp"
#include "tls/errors.hpp"
#include "tls/ssl_context.hpp"

#include <stdexcept>

namespace pinwheel {
namespace {

void checkTlsOptions(const TlsContext::ServerOptions& options) {
    if (options.certificates.empty()) {
        throw std::invalid_argument{"a TLS server's `certificates` is empty; give at least one, with its key"};
    }
    if (options.clientCertificateOptional && options.clientCaFile.empty()) {
        throw std::invalid_argument{"`clientCertificateOptional` needs a `clientCaFile` to verify certificates with"};
    }
}

void checkTlsOptions(const TlsClientOptions& options) {
    if (options.certificateFile.empty() != options.keyFile.empty()) {
        throw std::invalid_argument{"a TLS client's `certificateFile` and `keyFile` go together"};
    }
}

/// Where clients have certificates, OpenSSL refuses to resume a session that has no id context. An id context that
/// follows from the server's files and options is the same in each of the server's processes, and keeps other servers'
/// sessions out.
void setSessionIdContext(SSL_CTX* context, const TlsContext::ServerOptions& options,
                         const detail::Credentials& credentials) {
    detail::TlsDigest id = detail::fingerprintOf(credentials.defaultCertificate().certificate());
    if (options.certificates.size() > 1 || !options.clientCaFile.empty()) {
        const std::string_view policy = options.clientCertificateOptional ? "optional" : "required";
        id = detail::digestOfParts(std::array{credentials.digest(), detail::digestOfText(policy)});
    }
    const int returned = SSL_CTX_set_session_id_context(context, id.data(), static_cast<unsigned>(id.size()));
    detail::requireTls(returned, "cannot set the session id context");
}

void askForClientCertificates(SSL_CTX* context, bool optional) {
    const int mode = optional ? SSL_VERIFY_PEER : SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_CTX_set_verify(context, SSL_CTX_get_verify_mode(context) | mode, nullptr);
}

/// RFC 6066, section 3: a server that goes by the name tells the client so. ServerNameHook does the choosing, so the
/// user may replace this callback.
int acknowledgeServerName(SSL*, int*, void*) noexcept { return SSL_TLSEXT_ERR_OK; }

} // namespace

TlsContext::TlsContext() : context_{detail::newSslContext()} {
    if (SSL_CTX_get_min_proto_version(native()) < TLS1_2_VERSION) { // the system may ask for more
        detail::requireTls(SSL_CTX_set_min_proto_version(native(), TLS1_2_VERSION), "cannot require TLS 1.2");
    }
    SSL_CTX_set_options(native(), SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(native(),
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(native(), 1); // a record's header and body in one system call
}

TlsContext TlsContext::server(const std::string& certificateFile, const std::string& keyFile) {
    return serverWith({.certificates = {{.certificateFile = certificateFile, .keyFile = keyFile}}});
}

TlsContext TlsContext::serverWith(const ServerOptions& options) {
    checkTlsOptions(options);
    TlsContext context;
    // A cache would be one lock for all shards. Clients resume with tickets.
    SSL_CTX_set_session_cache_mode(context.native(), SSL_SESS_CACHE_OFF);
    const detail::CredentialFiles files{
        .isForServer = true, .certificates = options.certificates, .caFile = options.clientCaFile};
    context.credentials_ = std::make_shared<detail::CredentialSource>(context.native(), files);
    setSessionIdContext(context.native(), options, *context.credentials_->current());
    const bool verifiesClients = !options.clientCaFile.empty();
    detail::useTicketStamps(context.native(), verifiesClients);
    if (verifiesClients) askForClientCertificates(context.native(), options.clientCertificateOptional);
    detail::installProtocolChoice(context.native());
    if (options.certificates.size() > 1)
        SSL_CTX_set_tlsext_servername_callback(context.native(), acknowledgeServerName);
    return context;
}

TlsContext TlsContext::client(const TlsClientOptions& options) {
    checkTlsOptions(options);
    TlsContext context;
    detail::CredentialFiles files{.isForServer = false};
    if (!options.certificateFile.empty()) {
        files.certificates.push_back({.certificateFile = options.certificateFile, .keyFile = options.keyFile});
    }
    if (options.verifyPeer) {
        SSL_CTX_set_verify(context.native(), SSL_CTX_get_verify_mode(context.native()) | SSL_VERIFY_PEER, nullptr);
        files.caFile = options.caFile;
        if (options.caFile.empty()) detail::loadSystemAuthorities(context.native());
    }
    context.credentials_ = std::make_shared<detail::CredentialSource>(context.native(), files);
    return context;
}

void TlsContext::reload() const { credentials_->reload(native()); }

} // namespace pinwheel
