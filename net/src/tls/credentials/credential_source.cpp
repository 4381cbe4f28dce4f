#include "tls/credentials/credential_source.hpp"

#include "platform/pem_files.hpp"

namespace pinwheel::detail {
namespace {

CredentialFiles withAbsolutePaths(CredentialFiles files) {
    for (TlsContext::CertificateFiles& pair : files.certificates) {
        pair.certificateFile = absolutePathOf(pair.certificateFile);
        pair.keyFile = absolutePathOf(pair.keyFile);
    }
    files.caFile = absolutePathOf(files.caFile);
    return files;
}

} // namespace

CredentialSource::CredentialSource(SSL_CTX* context, const CredentialFiles& files)
    : files_{withAbsolutePaths(files)},
      first_{std::make_shared<const Credentials>(Credentials::readInto(context, files))}, current_{first_} {}

std::shared_ptr<const Credentials> CredentialSource::current() const {
    const std::lock_guard lock{currentMutex_};
    return current_;
}

void CredentialSource::reload(SSL_CTX* context) {
    const std::lock_guard reloading{reloadMutex_};
    auto reading = std::make_shared<const Credentials>(Credentials::readAgain(context, files_, *first_, *current()));
    const std::lock_guard lock{currentMutex_};
    current_.swap(reading); // so the old reading is freed after the lock is let go
}

} // namespace pinwheel::detail
