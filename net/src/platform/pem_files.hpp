#pragma once

// Each call blocks while it reads. If the file is unusable, it throws `std::system_error` with the name and the cause.

#include <openssl/types.h>

#include <string>

namespace pinwheel::detail {

void loadCertificateChain(SSL_CTX* context, const std::string& file);
/// For the certificate that was loaded from `certificateFile`. Never asks for a passphrase.
void loadPrivateKey(SSL_CTX* context, const std::string& file, const std::string& certificateFile);
void loadAuthorities(SSL_CTX* context, const std::string& file);

} // namespace pinwheel::detail
