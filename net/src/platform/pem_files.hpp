#pragma once

// OpenSSL opens certificate and key files itself, so these calls cannot go through SocketPlatform. They read the real
// machine's files, whichever network a thread uses.
//
// Each call blocks while it reads. If the file is unusable, the call throws `std::system_error` with the file's name
// and the cause.

#include <openssl/types.h>

#include <string>

namespace pinwheel::detail {

void loadCertificateChain(SSL_CTX* context, const std::string& file);
/// The key must be for the certificate that was loaded from `certificateFile`. Never asks for a passphrase.
void loadPrivateKey(SSL_CTX* context, const std::string& file, const std::string& certificateFile);
void loadAuthorities(SSL_CTX* context, const std::string& file);
void loadSystemAuthorities(SSL_CTX* context);

/// Follows no links, and reads no file. Gives `file` itself if it is empty, or if the working directory has no name.
[[nodiscard]] std::string absolutePathOf(const std::string& file);

} // namespace pinwheel::detail
