#include "tls/errors.hpp"

#include <pinwheel/core/result.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace pinwheel::detail {
namespace {

class TlsCategory final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "tls"; }
    [[nodiscard]] std::string message(int code) const override {
        const char* reason = ERR_reason_error_string(static_cast<unsigned long>(code));
        return reason != nullptr ? reason : "TLS error " + std::to_string(code);
    }
};

class CertificateCategory final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "certificate"; }
    [[nodiscard]] std::string message(int code) const override { return X509_verify_cert_error_string(code); }
};

const TlsCategory& tlsCategory() noexcept {
    static const TlsCategory category;
    return category;
}

} // namespace

std::error_code takeTlsError() noexcept {
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (code == 0) return std::make_error_code(std::errc::protocol_error);
    if (ERR_SYSTEM_ERROR(code)) return systemError(ERR_GET_REASON(code));
    return {static_cast<int>(code), tlsCategory()};
}

Result<void> checkedTls(long returned) noexcept {
    if (returned != 1) return failure(takeTlsError());
    return {};
}

void requireTls(long returned, const char* problem) {
    if (returned != 1) throw std::system_error{takeTlsError(), problem};
}

bool isTlsError(std::error_code error) noexcept { return error.category() == tlsCategory(); }

std::error_code certificateError(long code) noexcept {
    static const CertificateCategory category;
    return {static_cast<int>(code), category};
}

} // namespace pinwheel::detail
