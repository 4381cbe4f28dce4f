#include <pinwheel/program.hpp>

#include <stdexcept>

namespace pinwheel::program {
namespace {

/// Reads "CERT:KEY", or the name of one file that holds both.
TlsContext::CertificateFiles parseCertificateFiles(std::string_view text) {
    const std::size_t colon = text.find(':');
    const std::string_view certificate = text.substr(0, colon);
    const std::string_view key = colon == std::string_view::npos ? text : text.substr(colon + 1);
    if (certificate.empty() || key.empty() || key.contains(':')) {
        throw std::invalid_argument{'"' + std::string{text} + "\" is not CERT:KEY; give a.pem:a.key,b.pem:b.key"};
    }
    return {.certificateFile = std::string{certificate}, .keyFile = std::string{key}};
}

std::vector<TlsContext::CertificateFiles> parseCertificateList(std::string_view text) {
    std::vector<TlsContext::CertificateFiles> list;
    for (;;) {
        const std::size_t comma = text.find(',');
        list.push_back(parseCertificateFiles(text.substr(0, comma)));
        if (comma == std::string_view::npos) return list;
        text.remove_prefix(comma + 1);
    }
}

/// To a TlsContext an empty name means "admit everybody", and a script's unset variable must not come to that.
std::string parseClientCaFile(const std::string& text) {
    if (text.empty()) throw std::invalid_argument{"the file's name is empty"};
    return text;
}

} // namespace

std::vector<Flag> TlsFlags::flags(const std::vector<Flag>& others) {
    std::vector<Flag> all{
        {"--tls-cert", "FILE", "Serve HTTPS, with this PEM certificate chain",
         [this](const std::string& value) { certificateFile_ = value; }},
        {"--tls-key", "FILE", "The certificate's PEM key", [this](const std::string& value) { keyFile_ = value; }},
        {"--tls-sni", "CERT:KEY,...", "Further certificates, for clients that ask for one of their names",
         [this](const std::string& value) { furtherCertificates_ = parseCertificateList(value); }},
        {"--tls-client-ca", "FILE", "Admit only clients with a certificate from these PEM authorities",
         [this](const std::string& value) { clientCaFile_ = parseClientCaFile(value); }},
        {"--tls-client-optional", "With --tls-client-ca, also admit clients that have no certificate",
         [this] { clientCertificateOptional_ = true; }},
    };
    all.insert(all.end(), others.begin(), others.end());
    return all;
}

void TlsFlags::requireCertificateFor(std::string_view flag) const {
    if (!certificateFile_) throw std::invalid_argument{std::string{flag} + " needs --tls-cert and --tls-key"};
}

std::optional<TlsContext> TlsFlags::load() const {
    if (certificateFile_.has_value() != keyFile_.has_value()) {
        throw std::invalid_argument{"--tls-cert and --tls-key go together"};
    }
    if (clientCertificateOptional_ && clientCaFile_.empty()) {
        throw std::invalid_argument{"--tls-client-optional needs --tls-client-ca"};
    }
    if (!furtherCertificates_.empty()) requireCertificateFor("--tls-sni");
    if (!clientCaFile_.empty()) requireCertificateFor("--tls-client-ca");
    if (!certificateFile_) return std::nullopt;

#ifdef PINWHEEL_TLS
    TlsContext::ServerOptions options{.certificates = {{.certificateFile = *certificateFile_, .keyFile = *keyFile_}},
                                      .clientCaFile = clientCaFile_,
                                      .clientCertificateOptional = clientCertificateOptional_};
    options.certificates.insert(options.certificates.end(), furtherCertificates_.begin(), furtherCertificates_.end());
    return TlsContext::serverWith(options);
#else
    throw std::invalid_argument{"--tls-cert needs a build with PINWHEEL_TLS"};
#endif
}

} // namespace pinwheel::program
